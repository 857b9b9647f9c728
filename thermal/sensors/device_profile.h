// What is known of a family of devices: a file in configs/devices.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ebbscale::thermal {

// Sensors are given as patterns for SensorIndex::find.
struct DeviceProfile {
  std::string name;
  std::vector<std::int64_t> soc_ids;       // if any, the profile is for these chips alone
  std::vector<std::string> match_sensors;  // sensors that tell this family from others
  std::vector<std::string> gpu_sensors;    // best first
  std::vector<std::string> skin_sensors;   // best first
  std::optional<double> critical_c;        // empty for a device that cools itself
  std::vector<std::string> clock_devices;  // those to control; none stands for an Adreno
};

class TomlFile;
// Reads a critical temperature, which the daemon's config may also give.
std::optional<double> find_critical_c(const TomlFile& file, std::string_view key);

DeviceProfile load_device_profile(const std::filesystem::path& file);

// The profile in a folder that best fits a sysfs tree: the one with its chip's id, or else the one
// with the most `match_sensors` present, and of those the one that asks for fewest.
DeviceProfile detect_device_profile(const std::filesystem::path& folder,
                                    const std::filesystem::path& sysfs_root);

}  // namespace ebbscale::thermal
