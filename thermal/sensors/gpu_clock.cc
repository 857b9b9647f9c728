#include "thermal/sensors/gpu_clock.h"

#include <algorithm>

#include "thermal/sysfs.h"

namespace ebbscale::thermal {
namespace {

// Drivers use Hz, kHz or MHz. No GPU runs below 10 MHz or above 10 GHz, so the size tells which.
double to_mhz(double frequency) {
  if (frequency >= 1e7) return frequency / 1e6;
  return frequency >= 1e4 ? frequency / 1e3 : frequency;
}

// A frequency of 0 means that the GPU is off, or that no cap is asked for.
std::optional<double> read_mhz(const std::filesystem::path& file) {
  const auto frequency = read_number(file);
  if (!frequency || *frequency < 0) return std::nullopt;
  return to_mhz(*frequency);
}

}  // namespace

struct GpuClock::Driver {
  const char* parent;
  const char* folder_pattern;
  const char* clock;
  const char* table;
  const char* cap;  // null for an Adreno, whose caps are levels
};

GpuClock::GpuClock(const std::filesystem::path& sysfs_root) {
  // Most devfreq entries are memory buses, some with "gpu" in their names, hence the endings.
  static constexpr Driver drivers[] = {
      {"class/kgsl", "kgsl-3d0", "gpuclk", "gpu_available_frequencies", nullptr},
      {"class/devfreq", "*kgsl-3d0", "cur_freq", "available_frequencies", "max_freq"},
      {"class/devfreq", "*.gpu", "cur_freq", "available_frequencies", "max_freq"},
      {"class/devfreq", "*.mali", "cur_freq", "available_frequencies", "max_freq"},
      {"devices/platform", "*.mali", "cur_freq", "available_frequencies", "scaling_max_freq"},
      {"kernel", "gpu", "gpu_clock", "gpu_freq_table", "gpu_max_clock"},
  };
  for (const Driver& driver : drivers) {
    for (const auto& folder : entries_like(sysfs_root / driver.parent, driver.folder_pattern)) {
      if (!read_line(folder / driver.clock)) continue;
      driver_ = &driver;
      folder_ = folder;
      table_ = read_clock_table(folder / driver.table);
      return;
    }
  }
}

// A level that has no clock stands for the next one that has.
std::optional<double> GpuClock::mhz_at_level(const char* file) const {
  const auto level = read_number(folder_ / file);
  if (!level || *level < 0) return std::nullopt;
  const auto clock = std::ranges::lower_bound(table_, *level, {}, &TableClock::level);
  if (clock == table_.end()) return std::nullopt;
  return to_mhz(clock->frequency);
}

GpuClock::State GpuClock::read() const {
  if (driver_ == nullptr) return {};
  State state{.mhz = read_mhz(folder_ / driver_->clock)};
  if (table_.empty()) return state;
  const double top_mhz = to_mhz(std::ranges::max(table_, {}, &TableClock::frequency).frequency);

  if (driver_->cap == nullptr) {
    // Both levels bind, but only the thermal one means that the phone is throttling.
    const auto thermal_mhz = mhz_at_level("thermal_pwrlevel");
    if (!thermal_mhz) return state;
    state.cap_mhz = std::min(*thermal_mhz, mhz_at_level("max_pwrlevel").value_or(top_mhz));
    state.throttled = *thermal_mhz < top_mhz;
  } else if (const auto cap_mhz = read_mhz(folder_ / driver_->cap)) {
    state.cap_mhz = *cap_mhz == 0 ? top_mhz : std::min(*cap_mhz, top_mhz);
    state.throttled = *state.cap_mhz < top_mhz;
  }
  return state;
}

}  // namespace ebbscale::thermal
