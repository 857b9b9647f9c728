// Reaches the daemon from an app on the phone itself. The socket's uid tells that it is root's, so
// it needs no proof. Each step throws what the phone's owner can do about its failure.
#pragma once

#include "client/rpc/connection.h"

namespace ebbscale::client {

proto::Descriptor dial_own_phone();
void check_let_in(const proto::Descriptor& socket);
// Throws if the daemon is of another version than this client.
Connection greet_own_phone(proto::Descriptor socket);

// The three in turn.
Connection connect_to_own_phone();

}  // namespace ebbscale::client
