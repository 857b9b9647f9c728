#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "thermal/reading.h"
#include "thermal/sensors/android_thermal.h"
#include "thermal/sensors/device_profile.h"
#include "thermal/sensors/gpu_clock.h"
#include "thermal/sensors/sensor_group.h"

namespace ebbscale::thermal {

// Where a reading came from, for people.
struct SensorReport {
  std::vector<std::string> gpu_sensors;
  std::vector<std::string> skin_sensors;
  std::vector<std::string> faults;
};

// Everything that a real device says about its heat. It only ever reads.
class DeviceSensors {
 public:
  DeviceSensors(const DeviceProfile& profile, const std::filesystem::path& sysfs_root,
                AndroidThermal android = AndroidThermal());

  // Call once a second; a slow driver can block it. `busy` says whether frames were computed
  // since the last call. While none are and nobody is `watching`, Android is asked only now and
  // then, since each question keeps its own sampling awake.
  Reading read(bool busy, bool watching = true);
  // Of the last reading.
  const SensorReport& report() const { return report_; }

 private:
  std::filesystem::path sysfs_root_;
  SensorIndex index_;
  SensorGroup gpu_;
  SensorGroup skin_;
  GpuClock clock_;
  AndroidThermal android_;
  AndroidThermal::State android_state_;
  std::optional<double> throttle_headroom_;  // chosen once, so that noise cannot move it
  int reads_until_polling_ = 0;
  SensorReport report_;
};

}  // namespace ebbscale::thermal
