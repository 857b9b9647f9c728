#include "proto/unix_socket.h"

#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <stdexcept>
#include <system_error>

namespace ebbscale::proto {

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

SocketAddress::SocketAddress(std::string text) : text_(std::move(text)) {
  const bool abstract = text_.starts_with("unix-abstract:");
  const std::string name = text_.substr(text_.find(':') + 1);
  if (!(abstract || text_.starts_with("unix:")) || name.empty()) {
    throw std::invalid_argument("'" + text_ +
                                "' is not an address; write unix:PATH or unix-abstract:NAME");
  }
  if (name.size() >= sizeof address_.sun_path) {
    throw std::invalid_argument("'" + text_ + "' is too long for a socket; the limit is " +
                                std::to_string(sizeof address_.sun_path - 1) + " bytes");
  }
  // A path ends with a zero byte; an abstract name begins with one.
  address_.sun_family = AF_UNIX;
  name.copy(address_.sun_path + (abstract ? 1 : 0), name.size());
  size_ = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + name.size() + 1);
}

uid_t peer_uid(const Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot tell who is connected");
  }
  return peer.uid;
}

std::string peer_address(const Descriptor& socket) {
  constexpr socklen_t name_offset = offsetof(sockaddr_un, sun_path) + 1;
  sockaddr_un peer{};
  socklen_t size = sizeof peer;
  if (getpeername(socket.get(), reinterpret_cast<sockaddr*>(&peer), &size) != 0 ||
      size <= name_offset || peer.sun_path[0] != 0) {
    return "";
  }
  return "unix-abstract:" + std::string(peer.sun_path + 1, size - name_offset);
}

}  // namespace ebbscale::proto
