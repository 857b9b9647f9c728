#pragma once

#include <optional>
#include <string>

#include "thermal/sensors/sensor_index.h"

namespace ebbscale::thermal {

// One temperature file, and whether to believe it. A dropped sensor is still read, and is taken
// back with its first good reading.
class Thermometer {
 public:
  // The sensor counts as stuck when this many samples taken under load are all the same.
  Thermometer(SensorFile file, int stuck_after);

  // Call once a second. `busy` says whether frames were computed since the last call.
  void sample(bool busy);

  const std::string& name() const { return file_.name; }
  // Empty while the sensor is dropped.
  std::optional<double> celsius() const { return fault_.empty() ? last_good_c_ : std::nullopt; }
  // Why it is dropped, such as "reads -273000".
  const std::string& fault() const { return fault_; }
  // Whether its last value told of the part. One that was stuck from the start never did.
  bool was_alive() const { return ever_worked() && (ever_changed_ || !stuck()); }
  bool ever_worked() const { return last_good_c_.has_value(); }

 private:
  bool stuck() const { return unchanged_ >= stuck_after_; }
  std::optional<double> to_celsius(double raw);

  SensorFile file_;
  int stuck_after_;
  double units_per_c_ = 1;
  double last_raw_ = 0;
  int changes_in_other_unit_ = 0;
  std::optional<double> last_good_c_;
  int unchanged_ = 0;
  bool ever_changed_ = false;
  bool missed_ = false;
  std::string fault_;
};

}  // namespace ebbscale::thermal
