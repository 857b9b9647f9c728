#include "thermal/sensors/device_sensors.h"

#include "thermal/sensors/charging.h"

namespace ebbscale::thermal {
namespace {

// Seconds of work without any change. A working die flickers within seconds; a case is slow, and
// some of its sensors give whole degrees.
constexpr int gpu_stuck_after = 60;
constexpr int skin_stuck_after = 300;
constexpr int reads_between_idle_polls = 30;

}  // namespace

DeviceSensors::DeviceSensors(const DeviceProfile& profile, const std::filesystem::path& sysfs_root,
                             AndroidThermal android)
    : sysfs_root_(sysfs_root),
      index_(sysfs_root),
      gpu_(index_, profile.gpu_sensors, gpu_stuck_after),
      skin_(index_, profile.skin_sensors, skin_stuck_after),
      clock_(sysfs_root),
      android_(std::move(android)) {}

Reading DeviceSensors::read(bool busy, bool watching) {
  const auto gpu = gpu_.sample(busy);
  const auto skin = skin_.sample(busy);
  const auto clock = clock_.read();
  if (busy || watching || --reads_until_polling_ <= 0) {
    android_state_ = android_.poll();
    reads_until_polling_ = reads_between_idle_polls;
  }
  const AndroidThermal::State& android = android_state_;
  if (!throttle_headroom_ && android.headroom) {
    throttle_headroom_ = android.thresholds.throttling(
        skin.celsius ? severe_c_from(*skin.celsius, *android.headroom) : usual_severe_c);
  }

  report_ = {.gpu_sensors = gpu.used, .skin_sensors = skin.used, .faults = gpu.faults};
  report_.faults.insert(report_.faults.end(), skin.faults.begin(), skin.faults.end());
  if (!android.fault.empty()) report_.faults.push_back(android.fault);

  std::optional<bool> throttled = clock.throttled;
  if (android.status >= status_moderate) throttled = true;
  // A phone whose thermal HAL is not ready has status 0 however hot it is, and no headroom.
  if (!throttled.has_value() && android.headroom) throttled = false;

  return {.gpu_c = gpu.celsius,
          .gpu_lost = !gpu.celsius && !gpu_.empty(),
          .gpu_doubt_c = gpu.doubt_c,
          .skin_c = skin.celsius,
          .skin_doubt_c = skin.doubt_c,
          .headroom = android.headroom,
          .throttle_headroom = android.headroom ? throttle_headroom_ : std::nullopt,
          .os_status = android.status,
          .gpu_mhz = clock.mhz,
          .gpu_cap_mhz = clock.cap_mhz,
          .throttled = throttled,
          .charging = read_charging(sysfs_root_)};
}

}  // namespace ebbscale::thermal
