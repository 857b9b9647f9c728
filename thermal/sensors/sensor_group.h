#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "thermal/sensors/sensor_index.h"
#include "thermal/sensors/thermometer.h"

namespace ebbscale::thermal {

// The sensors of one part, such as the GPU. The part's temperature is the hottest good reading
// under the first pattern that has any.
class SensorGroup {
 public:
  struct Result {
    std::optional<double> celsius;
    // Set while a sensor that once worked is dropped: how far it led those that are left.
    std::optional<double> doubt_c;
    std::vector<std::string> used;    // names
    std::vector<std::string> faults;  // one line for each dropped sensor that would be used
  };

  SensorGroup(const SensorIndex& index, const std::vector<std::string>& patterns, int stuck_after);

  bool empty() const { return members_.empty(); }
  Result sample(bool busy);

 private:
  using Values = std::vector<std::optional<double>>;  // one for each member
  struct Member {
    Thermometer sensor;
    std::size_t rank;  // of its pattern
    Values when_last_moved;
  };
  static constexpr std::size_t no_rank = SIZE_MAX;

  std::optional<double> hottest_in_use(const Values& values) const;
  double lead_c(std::size_t dropped) const;

  std::vector<Member> members_;  // by rank
  std::size_t rank_in_use_ = no_rank;
};

}  // namespace ebbscale::thermal
