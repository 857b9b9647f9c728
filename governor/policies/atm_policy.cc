#include "governor/policies/atm_policy.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace ebbscale::governor {
namespace {

constexpr double first_percent = 60;
constexpr double last_percent = 80;

}  // namespace

std::vector<double> exit_boundaries_c(double critical_c, int exits) {
  std::vector<double> boundaries_c;
  for (int i = 0; i < exits - 1; ++i) {
    const double along = exits == 2 ? 0.5 : static_cast<double>(i) / (exits - 2);
    boundaries_c.push_back(critical_c * (first_percent + along * (last_percent - first_percent)) /
                           100);
  }
  return boundaries_c;
}

Plan AtmPolicy::plan(const Job& job, const Conditions& conditions) const {
  const auto& [reading, slope_c_per_s, critical] = conditions;
  const int deepest = job.deepest_exit();
  if (!reading.gpu_c && !reading.gpu_lost) {
    return {.exit = deepest,
            .reason = {Cause::policy, "not managing heat: there is no GPU temperature sensor"}};
  }
  if (!critical) {
    return {.exit = deepest,
            .reason = {Cause::policy,
                       "not managing heat: this device has no critical temperature; "
                       "set governor.critical_c to give it one"}};
  }
  if (!reading.gpu_c) {
    return {.exit = 1,
            .reason = {Cause::sensor_lost, "cautious: the GPU's temperature is lost"},
            .manages_heat = true};
  }

  const double gpu_c = *thermal::with_doubt(reading.gpu_c, reading.gpu_doubt_c);
  const auto boundaries_c = exit_boundaries_c(critical->celsius, deepest);
  const auto passed = std::ranges::count_if(boundaries_c, [&](double c) { return gpu_c > c; });
  Plan plan{.exit = deepest - static_cast<int>(passed),
            .reason = {Cause::policy, fmt::format("GPU at {:.1f} °C is past {} of {} boundaries",
                                                  gpu_c, passed, boundaries_c.size())},
            .manages_heat = true};
  if (reading.gpu_doubt_c) {
    plan.reason.text += "; cautious, since a GPU sensor is dropped";
  } else if (passed > 0 && slope_c_per_s && *slope_c_per_s <= 0) {
    ++plan.exit;
    plan.reason.text += "; not heating, so one exit deeper";
  }
  return plan;
}

}  // namespace ebbscale::governor
