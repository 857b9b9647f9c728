// Policies are pure: readings and time come in as values, so the daemon and the simulator run the
// same code.
#pragma once

#include <optional>
#include <string>

#include "governor/critical_temperature.h"
#include "governor/job.h"
#include "thermal/reading.h"

namespace ebbscale::governor {

// The last reading, and what has been worked out from it and those before.
struct Conditions {
  thermal::Reading reading;
  std::optional<double> slope_c_per_s;  // of the GPU's temperature
  std::optional<CriticalTemperature> critical;
};

// How to run one frame.
struct Plan {
  int exit = 0;
  std::string reason;
  bool manages_heat = false;
  std::optional<double> gpu_mhz;  // empty leaves the clock alone
};

class Policy {
 public:
  virtual ~Policy() = default;
  virtual Plan plan(const Job& job, const Conditions& conditions) const = 0;
};

}  // namespace ebbscale::governor
