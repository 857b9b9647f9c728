#pragma once

#include <string>

#include "client/rpc/connection.h"
#include "client/rpc/destination.h"

namespace ebbscale::client {

// The first of: the daemon at the address, the one on the phone with that serial, the local one,
// that of the only attached phone that runs one, a private one. In Termux, the phone's own takes
// the place of the last three.
// A `model_file` always takes a private daemon, because no other accepts a model from a client.
Connection find_daemon(const Destination& destination, const std::string& model_file = "");

}  // namespace ebbscale::client
