#pragma once

#include "client/rpc/connection.h"

namespace ebbscale::client {

// Waits until the GPU is no warmer than `target_c`. False if it has no temperature to wait for.
// Throws if it stops cooling short of that, or on Ctrl-C.
bool wait_to_cool(const Connection& connection, double target_c);

}  // namespace ebbscale::client
