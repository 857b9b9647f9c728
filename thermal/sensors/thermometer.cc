#include "thermal/sensors/thermometer.h"

#include <algorithm>
#include <cstdint>

#include "thermal/sysfs.h"

namespace ebbscale::thermal {
namespace {

// Drivers report a dead sensor as 0, 2, -40, -127, -273 or -274 °C.
constexpr double coldest_c = 5;
constexpr double hottest_c = 150;

}  // namespace

Thermometer::Thermometer(SensorFile file, int stuck_after)
    : file_(std::move(file)), stuck_after_(stuck_after) {}

// One device may mix degrees, tenths and thousandths, so the size of the number gives the unit.
// A doubtful number is taken the hotter way, and the unit never gets coarser again: a sensor that
// has read 41000 and then reads 41 has failed.
std::optional<double> Thermometer::to_celsius(double raw) {
  for (const double units : {1.0, 10.0, 1000.0}) {
    const double celsius = raw / units;
    if (units >= units_per_c_ && celsius >= coldest_c && celsius <= hottest_c) {
      units_per_c_ = units;
      return celsius;
    }
  }
  return std::nullopt;
}

void Thermometer::sample(bool busy) {
  const auto raw = read_number(file_.path);
  if (!raw) {
    // Drivers fail the odd read with EAGAIN. The last value stands in for one such.
    if (missed_ || !ever_worked()) fault_ = "cannot be read";
    missed_ = true;
    return;
  }
  missed_ = false;
  const auto celsius = to_celsius(*raw);
  if (!celsius) {
    fault_ = "reads " + std::to_string(static_cast<std::int64_t>(*raw));
    return;
  }
  unchanged_ = celsius == last_good_c_ ? std::min(unchanged_ + (busy ? 1 : 0), stuck_after_) : 0;
  last_good_c_ = celsius;
  fault_ = stuck() ? "is stuck at " + std::to_string(static_cast<std::int64_t>(*raw)) : "";
}

}  // namespace ebbscale::thermal
