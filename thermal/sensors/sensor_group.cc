#include "thermal/sensors/sensor_group.h"

#include <algorithm>

namespace ebbscale::thermal {

SensorGroup::SensorGroup(const SensorIndex& index, const std::vector<std::string>& patterns,
                         int stuck_after) {
  for (const auto& pattern : patterns) {
    std::vector<Thermometer> rank;
    for (auto& file : index.find(pattern)) rank.emplace_back(std::move(file), stuck_after);
    if (!rank.empty()) ranks_.push_back(std::move(rank));
  }
}

SensorGroup::Result SensorGroup::sample(bool busy) {
  Result result;
  bool any_failed = false;
  int lost = 0;
  for (auto& rank : ranks_) {
    for (Thermometer& sensor : rank) {
      sensor.sample(busy);
      if (const auto celsius = sensor.celsius()) {
        result.celsius = std::max(result.celsius, celsius);
        result.used.push_back(sensor.name());
        continue;
      }
      result.faults.push_back(sensor.name() + " " + sensor.fault());
      any_failed = any_failed || sensor.ever_worked();
      if (sensor.was_alive()) ++lost;
    }
    if (result.celsius) break;
  }
  if (!result.celsius) return result;

  // The loss of the hottest sensor must not pass for cooling.
  if (!any_failed) {
    doubt_c_.reset();
  } else {
    const double fall_c = lost > lost_ ? last_c_.value_or(0) - *result.celsius : 0;
    doubt_c_ = (lost > 0 ? doubt_c_.value_or(0) : 0) + std::max(fall_c, 0.0);
  }
  lost_ = lost;
  last_c_ = result.celsius;
  result.doubt_c = doubt_c_;
  return result;
}

}  // namespace ebbscale::thermal
