#pragma once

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
    // Set while a sensor that once worked is dropped: how far `celsius` fell with its loss.
    std::optional<double> doubt_c;
    std::vector<std::string> used;    // names
    std::vector<std::string> faults;  // one line for each dropped sensor that would be used
  };

  SensorGroup(const SensorIndex& index, const std::vector<std::string>& patterns, int stuck_after);

  bool empty() const { return ranks_.empty(); }
  Result sample(bool busy);

 private:
  std::vector<std::vector<Thermometer>> ranks_;  // for each pattern that found any
  std::optional<double> last_c_;
  std::optional<double> doubt_c_;
  int lost_ = 0;
};

}  // namespace ebbscale::thermal
