#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "thermal/clock_table.h"

namespace ebbscale::thermal {

// Reads the GPU's clock and the OS's cap on it, from Adreno, devfreq or Mali files.
class GpuClock {
 public:
  struct State {
    std::optional<double> mhz;
    std::optional<double> cap_mhz;
    std::optional<bool> throttled;
  };

  // With no such files, every state is empty.
  explicit GpuClock(const std::filesystem::path& sysfs_root);

  State read() const;

 private:
  struct Driver;

  std::optional<double> mhz_at_level(const char* file) const;

  const Driver* driver_ = nullptr;
  std::filesystem::path folder_;
  std::vector<TableClock> table_;
};

}  // namespace ebbscale::thermal
