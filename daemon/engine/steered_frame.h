// Runs one frame by its plan, correcting the clock or the exit at each milestone.
#pragma once

#include <chrono>
#include <span>

#include "daemon/heat/heat.h"
#include "daemon/launch/launcher.h"

namespace ebbscale::daemon {

// `frame` was uploaded for the plan's exit, after `started`. The outcome has no times of the queue.
governor::FrameOutcome run_steered(Launcher::Frame& frame, const governor::Plan& plan, Heat& heat,
                                   std::chrono::steady_clock::time_point started,
                                   std::span<std::uint8_t> picture);

}  // namespace ebbscale::daemon
