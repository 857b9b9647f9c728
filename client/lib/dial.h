#pragma once

#include "proto/unix_socket.h"

namespace ebbscale::client {

// Returns no descriptor, and sets errno, if nothing accepts the connection. Throws if the server
// is neither this user nor root. This end is bound to `own`, if that is given.
proto::Descriptor dial(const proto::SocketAddress& address,
                       const proto::SocketAddress* own = nullptr);

}  // namespace ebbscale::client
