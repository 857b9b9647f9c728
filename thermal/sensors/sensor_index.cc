#include "thermal/sensors/sensor_index.h"

#include <fnmatch.h>

#include <cctype>

#include "thermal/sysfs.h"

namespace ebbscale::thermal {
namespace {

std::vector<SensorFile> list(const std::filesystem::path& folder, const std::string& pattern,
                             const char* name_file, const char* temperature_file) {
  std::vector<SensorFile> sensors;
  for (const auto& device : entries_like(folder, pattern)) {
    if (auto name = read_line(device / name_file)) {
      sensors.push_back({*std::move(name), device / temperature_file});
    }
  }
  return sensors;
}

std::string folded(std::string name) {
  for (char& letter : name) {
    letter =
        letter == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return name;
}

std::vector<SensorFile> named(std::vector<SensorFile> sensors, const std::string& pattern) {
  std::erase_if(sensors, [wanted = folded(pattern)](const SensorFile& sensor) {
    return fnmatch(wanted.c_str(), folded(sensor.name).c_str(), 0) != 0;
  });
  return sensors;
}

}  // namespace

SensorIndex::SensorIndex(std::filesystem::path sysfs_root)
    : root_(std::move(sysfs_root)),
      zones_(list(root_ / "class/thermal", "thermal_zone*", "type", "temp")),
      hwmon_(list(root_ / "class/hwmon", "hwmon*", "name", "temp1_input")) {}

std::vector<SensorFile> SensorIndex::find(const std::string& pattern) const {
  if (pattern.find('/') != std::string::npos) {
    std::error_code unreachable;
    if (!std::filesystem::exists(root_ / pattern, unreachable)) return {};
    return {{pattern, root_ / pattern}};
  }
  auto zones = named(zones_, pattern);
  return zones.empty() ? named(hwmon_, pattern) : zones;
}

}  // namespace ebbscale::thermal
