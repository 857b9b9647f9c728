// The local sockets that the API is served on.
#pragma once

#include <sys/socket.h>
#include <sys/types.h>
#include <sys/un.h>

#include <string>
#include <string_view>
#include <utility>

namespace ebbscale::proto {

inline constexpr std::string_view default_address = "unix-abstract:ebbscale";

// Owns one file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

class SocketAddress {
 public:
  // Takes unix:PATH or unix-abstract:NAME; throws std::invalid_argument for anything else.
  explicit SocketAddress(std::string text);

  const std::string& text() const { return text_; }
  // Empty for an abstract socket.
  std::string path() const { return address_.sun_path; }
  const sockaddr* data() const { return reinterpret_cast<const sockaddr*>(&address_); }
  socklen_t size() const { return size_; }

 private:
  std::string text_;
  sockaddr_un address_{};
  socklen_t size_ = 0;
};

// The user at the other end of a connected socket.
uid_t peer_uid(const Descriptor& socket);
// The abstract address to which that end is bound; empty if there is none.
std::string peer_address(const Descriptor& socket);

}  // namespace ebbscale::proto
