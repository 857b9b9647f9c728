#include "daemon/rpc/listener.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

namespace ebbscale::daemon {
namespace {

[[noreturn]] void cannot_listen(const proto::SocketAddress& address) {
  if (errno == EADDRINUSE || errno == EWOULDBLOCK) {
    throw std::runtime_error(address.text() +
                             " is in use; stop the other daemon, or give another --listen");
  }
  throw std::system_error(errno, std::generic_category(), "cannot listen on " + address.text());
}

bool is_answered(const proto::SocketAddress& address) {
  const proto::Descriptor probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  return connect(probe.get(), address.data(), address.size()) == 0 || errno != ECONNREFUSED;
}

}  // namespace

ClaimedSocket::ClaimedSocket(proto::SocketAddress address)
    : address_(std::move(address)), socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const std::string path = address_.path();
  if (!path.empty()) {
    lock_path();
    if (std::filesystem::is_socket(path) && !is_answered(address_)) unlink(path.c_str());
  }
  // The uid check decides who is let in, so the file's mode must not.
  const mode_t mask = umask(0111);
  const int status = bind(fd(), address_.data(), address_.size());
  umask(mask);
  if (status != 0) cannot_listen(address_);
}

// The lock file stays: removing it would let two daemons each lock a file of that name.
void ClaimedSocket::lock_path() {
  const std::string name = address_.path() + ".lock";
  lock_ = proto::Descriptor(open(name.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!lock_ || flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) cannot_listen(address_);
}

ClaimedSocket::~ClaimedSocket() {
  if (lock_) unlink(address_.path().c_str());
}

Listener::Listener(const ClaimedSocket& socket, Access access, Adopt adopt)
    : socket_(socket.fd()), access_(std::move(access)), adopt_(std::move(adopt)) {
  if (listen(socket_, SOMAXCONN) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot listen");
  }
  thread_ = std::thread(&Listener::run, this);
}

Listener::~Listener() {
  shutdown(socket_, SHUT_RDWR);  // makes accept4 fail with EINVAL
  thread_.join();
}

void Listener::run() const {
  while (true) {
    proto::Descriptor connection(accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!connection && errno == EINVAL) return;
    try {
      if (!connection) throw std::system_error(errno, std::generic_category(), "cannot accept");
      if (const auto refusal = access_.refusal(proto::peer_uid(connection))) {
        spdlog::warn("refused a connection from {}", *refusal);
      } else {
        adopt_(std::move(connection));
      }
    } catch (const std::system_error& error) {
      spdlog::warn("{}", error.what());
      std::this_thread::sleep_for(std::chrono::milliseconds(100));  // out of descriptors, mostly
    }
  }
}

}  // namespace ebbscale::daemon
