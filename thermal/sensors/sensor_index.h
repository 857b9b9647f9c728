#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ebbscale::thermal {

struct SensorFile {
  std::string name;
  std::filesystem::path path;
};

// The temperature files of a sysfs tree by name, since their numbers change with the firmware.
class SensorIndex {
 public:
  explicit SensorIndex(std::filesystem::path sysfs_root);

  // The thermal zones, or failing those the hwmon devices, whose names fit a shell pattern. Case
  // is ignored and `_` equals `-`. A pattern with a slash is one file's path under the root.
  std::vector<SensorFile> find(const std::string& pattern) const;

 private:
  std::filesystem::path root_;
  std::vector<SensorFile> zones_;
  std::vector<SensorFile> hwmon_;
};

}  // namespace ebbscale::thermal
