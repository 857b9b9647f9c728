// What every command takes. One that fails throws: std::invalid_argument if the fault is in the
// command line.
#pragma once

#include "client/rpc/destination.h"

namespace ebbscale::client {

struct SharedOptions {
  Destination daemon;
  bool json = false;
};

}  // namespace ebbscale::client
