#include "thermal/sensors/charging.h"

#include "thermal/sysfs.h"

namespace ebbscale::thermal {

std::optional<bool> read_charging(const std::filesystem::path& sysfs_root) {
  std::optional<bool> charging;
  for (const auto& supply : entries_like(sysfs_root / "class/power_supply", "*")) {
    // A pen's or a mouse's battery has the scope "Device".
    if (read_line(supply / "type") != "Battery" || read_line(supply / "scope") == "Device")
      continue;
    const auto status = read_line(supply / "status");
    if (status == "Charging") return true;
    if (status == "Discharging" || status == "Not charging" || status == "Full") charging = false;
  }
  return charging;
}

}  // namespace ebbscale::thermal
