// One run of an experiment, from its request to its last sample.
#pragma once

#include <functional>
#include <stdexcept>

#include "daemon/rpc/status.h"

namespace ebbscale::v1 {
class History;
class LoopRequest;
}  // namespace ebbscale::v1

namespace ebbscale::daemon {

// The request is sound, but the daemon has no room for it now.
struct Busy : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Hands the run to `send` in parts, until it is over or the client has `gone`. Throws
// std::invalid_argument, Busy, or std::runtime_error if the run fails.
void run_loop(const Served& served, const v1::LoopRequest& request,
              const std::function<bool()>& gone,
              const std::function<void(const v1::History&)>& send);

}  // namespace ebbscale::daemon
