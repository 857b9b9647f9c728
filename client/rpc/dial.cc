#include "client/rpc/dial.h"

#include <fmt/format.h>
#include <unistd.h>

#include <stdexcept>

namespace ebbscale::client {

proto::Descriptor dial(const proto::SocketAddress& address) {
  proto::Descriptor end(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!end || connect(end.get(), address.data(), address.size()) != 0) return proto::Descriptor();
  // Anyone can take an abstract name first, and would then be sent the user's video.
  const uid_t owner = proto::peer_uid(end);
  if (owner != 0 && owner != geteuid()) {
    throw std::runtime_error(
        fmt::format("{} is served by user {}, who is neither you nor root", address.text(), owner));
  }
  return end;
}

}  // namespace ebbscale::client
