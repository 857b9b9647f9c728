// A sysfs tree of thermal zones, with the sensors that the daemon would find in it.
#pragma once

#include <map>

#include "tests/support/scratch_folder.h"
#include "thermal/sensors/device_sensors.h"

namespace ebbscale::thermal {

using Names = std::vector<std::string>;
using Listing = std::vector<std::pair<std::string, std::string>>;

inline constexpr const char* shipped_profiles = EBBSCALE_SOURCE_DIR "/configs/devices";
inline constexpr const char* no_android = "libno-such-android.so";

class Sysfs : public tests::ScratchFolder {
 public:
  explicit Sysfs(const Listing& zones = {}) {
    for (const auto& [name, value] : zones) add_zone(name, value);
  }

  void add_zone(const std::string& name, const std::string& value) {
    const auto folder = "class/thermal/thermal_zone" + std::to_string(files_.size());
    write(folder + "/type", name + "\n");
    files_[name] = folder + "/temp";
    set(name, value);
  }

  void add_hwmon(const Listing& devices) {
    for (const auto& [name, value] : devices) {
      const auto folder = "class/hwmon/hwmon" + std::to_string(hwmon_count_++);
      write(folder + "/name", name + "\n");
      write(folder + "/temp1_input", value + "\n");
    }
  }

  void fill(const std::string& folder, const Listing& files) const {
    for (const auto& [name, value] : files)
      write(std::filesystem::path(folder) / name, value + "\n");
  }

  void set(const std::string& zone, const std::string& value) const {
    write(files_.at(zone), value + "\n");
  }
  std::filesystem::path file(const std::string& zone) const { return path() / files_.at(zone); }

  DeviceProfile profile() const { return detect_device_profile(shipped_profiles, path()); }
  DeviceSensors sensors(const char* android = no_android) const {
    return {profile(), path(), AndroidThermal(android)};
  }

 private:
  std::map<std::string, std::string> files_;
  int hwmon_count_ = 0;
};

}  // namespace ebbscale::thermal
