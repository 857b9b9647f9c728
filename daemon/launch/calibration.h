// Measures a launch table on the device.
#pragma once

#include <functional>

#include "governor/launch/launch_table.h"
#include "kernels/opencl/program_cache.h"

namespace ebbscale::daemon {

struct CalibrationHooks {
  // Called before each run with the share done. It may wait, or throw to give up.
  std::function<void(double)> before_run = [](double) {};
  // Whether other work has used the device since then. If so, the run is made again.
  std::function<bool()> disturbed = [] { return false; };
};

governor::LaunchTable calibrate_launches(kernels::ProgramCache& programs, bool quick,
                                         const CalibrationHooks& hooks);

}  // namespace ebbscale::daemon
