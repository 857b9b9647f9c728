#include "client/lib/dial.h"

#include <unistd.h>

#include <stdexcept>

namespace ebbscale::client {

proto::Descriptor dial(const proto::SocketAddress& address, const proto::SocketAddress* own) {
  proto::Descriptor end(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!end || (own && bind(end.get(), own->data(), own->size()) != 0) ||
      connect(end.get(), address.data(), address.size()) != 0)
    return proto::Descriptor();
  // Anyone can take an abstract name first, and would then be sent the user's video.
  const uid_t owner = proto::peer_uid(end);
  if (owner != 0 && owner != geteuid()) {
    throw std::runtime_error(address.text() + " is served by user " + std::to_string(owner) +
                             ", who is neither you nor root");
  }
  return end;
}

}  // namespace ebbscale::client
