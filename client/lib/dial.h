#pragma once

#include "proto/unix_socket.h"

namespace ebbscale::client {

// Returns no descriptor, and sets errno, if nothing accepts the connection. Throws if the server
// is neither this user nor root.
proto::Descriptor dial(const proto::SocketAddress& address);

}  // namespace ebbscale::client
