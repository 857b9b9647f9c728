#include "thermal/sensors/thermometer.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "thermal/sysfs.h"

namespace ebbscale::thermal {
namespace {

// Drivers report a dead sensor as 0, 2, -40, -127, -273 or -274 °C.
constexpr double coldest_c = 5;
constexpr double hottest_c = 150;
// A sensor in tenths is followed below 15 °C, where it looks like degrees, by steps of up to this.
constexpr double largest_cold_step_c = 2;
// What it takes to believe in another unit. Below that temperature, the numbers could as well be
// whole degrees that have run past the top of the range.
constexpr int changes_for_new_unit = 5;
constexpr double coldest_for_new_unit_c = 20;

bool plausible(double celsius) { return celsius >= coldest_c && celsius <= hottest_c; }

// One device may mix degrees, tenths and thousandths, so the size of the number gives the unit.
// A doubtful number is taken the hotter way.
std::optional<double> units_per_c_of(double raw) {
  for (const double units : {1.0, 10.0, 1000.0}) {
    if (plausible(raw / units)) return units;
  }
  return std::nullopt;
}

}  // namespace

Thermometer::Thermometer(SensorFile file, int stuck_after)
    : file_(std::move(file)), stuck_after_(stuck_after) {}

// A number in another unit is a fault: a sensor that has read 41000 and then reads 41 has failed.
// But the first number may have been the faulty one, so a run of lively ones overrules it.
std::optional<double> Thermometer::to_celsius(double raw) {
  const auto units = units_per_c_of(raw);
  const auto before = std::exchange(last_raw_, raw);
  const int run = std::exchange(changes_in_other_unit_, 0);
  if (!units) return std::nullopt;
  if (last_good_c_ && *units != units_per_c_) {
    const double usual_c = raw / units_per_c_;
    if (plausible(usual_c) && std::abs(usual_c - *last_good_c_) <= largest_cold_step_c) {
      return usual_c;
    }
    if (raw / *units < coldest_for_new_unit_c) return std::nullopt;
    const int changes = units == units_per_c_of(before) ? run + (raw != before ? 1 : 0) : 1;
    if (changes < changes_for_new_unit) {
      changes_in_other_unit_ = changes;
      return std::nullopt;
    }
  }
  units_per_c_ = *units;
  return raw / units_per_c_;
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
  ever_changed_ = ever_changed_ || (last_good_c_ && celsius != last_good_c_);
  last_good_c_ = celsius;
  fault_ = stuck() ? "is stuck at " + std::to_string(static_cast<std::int64_t>(*raw)) : "";
}

}  // namespace ebbscale::thermal
