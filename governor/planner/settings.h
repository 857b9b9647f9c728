#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "governor/job.h"

namespace ebbscale::governor {

// The temperatures at which the OS was twice seen to throttle before it was expected to.
struct LearntLimits {
  static constexpr Seconds lifetime = std::chrono::days(7);

  std::optional<double> skin_c;
  std::optional<double> gpu_c;
  Seconds until = lifetime;  // on the planner's clock
};

inline constexpr Seconds default_milestone_interval{0.004};

// All that the planner is told of a device, besides its readings and frame times.
struct PlannerSettings {
  std::vector<double> clocks_mhz;      // slowest first; empty if the clock cannot be set
  std::optional<double> critical_c;    // the GPU's trip point
  std::optional<double> skin_limit_c;  // the user's own
  Seconds milestone_interval = default_milestone_interval;
  LearntLimits learnt;
  std::function<void(const LearntLimits&)> on_learning;  // to keep them for the next start
};

}  // namespace ebbscale::governor
