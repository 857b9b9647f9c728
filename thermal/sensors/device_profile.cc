#include "thermal/sensors/device_profile.h"

#include <algorithm>
#include <tuple>

#include "thermal/sensors/sensor_index.h"
#include "thermal/sysfs.h"
#include "thermal/toml_file.h"

namespace ebbscale::thermal {

std::optional<double> find_critical_c(const TomlFile& file, std::string_view key) {
  const auto critical_c = file.find<double>(key);
  if (critical_c && (*critical_c < 30 || *critical_c > 150)) {
    file.reject(key, "must be from 30 to 150, in °C");
  }
  return critical_c;
}

DeviceProfile load_device_profile(const std::filesystem::path& file) {
  const TomlFile toml(file, {"name", "match.soc_ids", "match.sensors", "gpu.sensors",
                             "gpu.critical_c", "skin.sensors", "clocks.devices"});
  using Ids = std::vector<std::int64_t>;
  using Names = std::vector<std::string>;
  return {.name = toml.get<std::string>("name"),
          .soc_ids = toml.find<Ids>("match.soc_ids").value_or(Ids{}),
          .match_sensors = toml.find<Names>("match.sensors").value_or(Names{}),
          .gpu_sensors = toml.get<Names>("gpu.sensors"),
          .skin_sensors = toml.find<Names>("skin.sensors").value_or(Names{}),
          .critical_c = find_critical_c(toml, "gpu.critical_c"),
          .clock_devices = toml.find<Names>("clocks.devices").value_or(Names{})};
}

DeviceProfile detect_device_profile(const std::filesystem::path& folder,
                                    const std::filesystem::path& sysfs_root) {
  const SensorIndex index(sysfs_root);
  const auto soc_id = read_number(sysfs_root / "devices/soc0/soc_id");
  const auto fit = [&](const DeviceProfile& profile) {
    const auto present = std::ranges::count_if(
        profile.match_sensors, [&](const auto& pattern) { return !index.find(pattern).empty(); });
    return std::tuple(!profile.soc_ids.empty(), present, -std::ssize(profile.match_sensors));
  };

  std::optional<DeviceProfile> best;
  for (const auto& file : entries_like(folder, "*.toml")) {
    DeviceProfile profile = load_device_profile(file);
    const auto& ids = profile.soc_ids;
    if (!ids.empty() && std::find(ids.begin(), ids.end(), soc_id) == ids.end()) continue;
    if (!best || fit(profile) > fit(*best)) best = std::move(profile);
  }
  if (!best) {
    throw ConfigError("no device profile in " + folder.string() +
                      " fits; reinstall ebbscale, or name one with thermal.profile");
  }
  return *std::move(best);
}

}  // namespace ebbscale::thermal
