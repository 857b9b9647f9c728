#include "thermal/sensors/sensor_group.h"

#include <algorithm>

namespace ebbscale::thermal {

SensorGroup::SensorGroup(const SensorIndex& index, const std::vector<std::string>& patterns,
                         int stuck_after) {
  for (std::size_t rank = 0; rank < patterns.size(); ++rank) {
    for (auto& file : index.find(patterns[rank])) {
      members_.push_back({Thermometer(std::move(file), stuck_after), rank});
    }
  }
  for (Member& member : members_) member.when_last_moved.resize(members_.size());
}

SensorGroup::Result SensorGroup::sample(bool busy) {
  Values values;
  for (Member& member : members_) {
    // One that stands by is read only to be compared, and is not called stuck meanwhile.
    member.sensor.sample(busy && member.rank <= rank_in_use_);
    values.push_back(member.sensor.celsius());
  }
  rank_in_use_ = no_rank;
  for (std::size_t i = 0; i < members_.size(); ++i) {
    if (!values[i]) continue;
    rank_in_use_ = std::min(rank_in_use_, members_[i].rank);
    if (values[i] != members_[i].when_last_moved[i]) members_[i].when_last_moved = values;
  }

  Result result{.celsius = hottest_in_use(values)};
  for (std::size_t i = 0; i < members_.size() && members_[i].rank <= rank_in_use_; ++i) {
    const Thermometer& sensor = members_[i].sensor;
    if (values[i]) {
      result.used.push_back(sensor.name());
      continue;
    }
    result.faults.push_back(sensor.name() + " " + sensor.fault());
    if (result.celsius && sensor.ever_worked()) {
      result.doubt_c = std::max(result.doubt_c.value_or(0), lead_c(i));
    }
  }
  return result;
}

std::optional<double> SensorGroup::hottest_in_use(const Values& values) const {
  std::optional<double> hottest;
  for (std::size_t i = 0; i < members_.size(); ++i) {
    const bool in_use = members_[i].rank == rank_in_use_ && members_[i].sensor.celsius();
    if (in_use) hottest = std::max(hottest, values[i]);
  }
  return hottest;
}

// A stuck sensor is dropped long after it froze, and the part may really have cooled since. So it
// is compared with the others as they all were when it last moved.
double SensorGroup::lead_c(std::size_t dropped) const {
  const Member& member = members_[dropped];
  const auto own_c = member.when_last_moved[dropped];
  const auto others_c = hottest_in_use(member.when_last_moved);
  return member.sensor.was_alive() && own_c && others_c ? *own_c - *others_c : 0;
}

}  // namespace ebbscale::thermal
