#pragma once

#include <filesystem>
#include <optional>

namespace ebbscale::thermal {

// Whether a battery of the device's own is being charged, which heats it. Empty if none says.
std::optional<bool> read_charging(const std::filesystem::path& sysfs_root);

}  // namespace ebbscale::thermal
