#include "thermal/clocks/clock_device.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "thermal/clock_table.h"
#include "thermal/sysfs.h"

namespace ebbscale::thermal {

struct ClockDevice::Driver {
  const char* parent;
  const char* folder_pattern;
  const char* table;
  double per_mhz;  // the table's unit
  const char* clock;
  const char* cap;
  const char* floor;
  const char* thermal_level;  // an Adreno's, whose limits are indices into its table
};

std::vector<ClockDevice> ClockDevice::find_all(const std::filesystem::path& sysfs_root) {
  static constexpr Driver drivers[] = {
      {"class/kgsl", "kgsl-3d0", "gpu_available_frequencies", 1e6, "gpuclk", "max_pwrlevel",
       "min_pwrlevel", "thermal_pwrlevel"},
      {"class/devfreq", "*", "available_frequencies", 1e6, "cur_freq", "max_freq", "min_freq",
       nullptr},
      {"devices/system/cpu/cpufreq", "policy*", "scaling_available_frequencies", 1e3,
       "scaling_cur_freq", "scaling_max_freq", "scaling_min_freq", nullptr},
  };
  std::vector<ClockDevice> devices;
  for (const Driver& driver : drivers) {
    for (const auto& folder : entries_like(sysfs_root / driver.parent, driver.folder_pattern)) {
      ClockDevice device(driver, folder);
      if (!device.steps_.empty()) devices.push_back(std::move(device));
    }
  }
  return devices;
}

ClockDevice::ClockDevice(const Driver& driver, std::filesystem::path folder)
    : driver_(&driver), folder_(std::move(folder)) {
  for (const auto [level, frequency] : read_clock_table(folder_ / driver.table)) {
    const auto value = is_adreno() ? level : static_cast<std::int64_t>(frequency);
    steps_.push_back({frequency / driver.per_mhz, value});
  }
  // Levels count down from the fastest. In any other order, there is no telling what a cap means.
  if (is_adreno() && !std::ranges::is_sorted(steps_, std::greater(), &Step::mhz)) steps_.clear();
  std::ranges::sort(steps_, [this](auto& a, auto& b) { return faster(b.value, a.value); });
}

std::filesystem::path ClockDevice::cap_file() const { return folder_ / driver_->cap; }

bool ClockDevice::is_adreno() const { return driver_->thermal_level != nullptr; }

void ClockDevice::require_writable() const {
  for (const char* file : {driver_->cap, driver_->floor}) {
    const bool written = file == driver_->cap || !is_adreno();
    if (access((folder_ / file).c_str(), written ? R_OK | W_OK : R_OK) == 0) continue;
    throw std::system_error(
        errno, std::generic_category(),
        (written ? "cannot write " : "cannot read ") + (folder_ / file).string());
  }
}

std::vector<double> ClockDevice::table_mhz() const {
  std::vector<double> table(steps_.size());
  std::ranges::transform(steps_, table.begin(), &Step::mhz);
  return table;
}

// A frequency of 0 asks for no cap.
double ClockDevice::mhz_of_cap(std::int64_t cap) const {
  auto step = steps_.end() - 1;
  while (step != steps_.begin() && cap != 0 && faster(step->value, cap)) --step;
  return step->mhz;
}

double ClockDevice::mhz_of_floor(std::int64_t floor) const {
  auto step = steps_.begin();
  while (step != steps_.end() - 1 && faster(floor, step->value)) ++step;
  return step->mhz;
}

ClockDevice::Limits ClockDevice::limits_for(double mhz, const Limits& shown) const {
  auto step = steps_.end() - 1;
  while (step != steps_.begin() && step->mhz > mhz) --step;
  return {step->value, is_adreno() ? shown.floor : step->value};
}

bool ClockDevice::keeps(const Limits& written, const Limits& shown) const {
  return is_adreno() ? shown.cap == std::min(written.cap, shown.floor) : shown == written;
}

bool ClockDevice::crossed(const Limits& limits) const {
  return limits.cap != 0 && faster(limits.floor, limits.cap);
}

std::optional<ClockDevice::Limits> ClockDevice::read() const {
  const auto cap = read_number(folder_ / driver_->cap);
  const auto floor = read_number(folder_ / driver_->floor);
  if (!cap || !floor) return std::nullopt;
  return Limits{static_cast<std::int64_t>(*cap), static_cast<std::int64_t>(*floor)};
}

std::optional<double> ClockDevice::shown_mhz() const {
  const auto frequency = read_number(folder_ / driver_->clock);
  if (!frequency || *frequency <= 0) return std::nullopt;
  return *frequency / driver_->per_mhz;
}

std::optional<double> ClockDevice::thermal_cap_mhz() const {
  const auto level = is_adreno() ? read_number(folder_ / driver_->thermal_level) : std::nullopt;
  if (!level) return std::nullopt;
  return mhz_of_cap(static_cast<std::int64_t>(*level));
}

void ClockDevice::in_order(const Limits& from, const Limits& to, auto put) const {
  const bool cap_first = !crossed({to.cap, from.floor});
  if (cap_first) put(folder_ / driver_->cap, from.cap, to.cap);
  put(folder_ / driver_->floor, from.floor, to.floor);
  if (!cap_first) put(folder_ / driver_->cap, from.cap, to.cap);
}

void ClockDevice::write(const Limits& from, const Limits& to) const {
  in_order(from, to, [](const auto& file, std::int64_t shown, std::int64_t wanted) {
    if (wanted != shown) write_number(file, wanted);
  });
}

void ClockDevice::restore(const Original& original) const {
  const auto now = read();
  if (!now)
    throw std::system_error(EIO, std::generic_category(), "cannot read " + folder_.string());
  const auto put = [](const auto& file, std::int64_t shown, std::int64_t wanted) {
    try {
      write_number(file, wanted);
    } catch (const std::system_error&) {
      // Otherwise it is a file that refused to be changed in the first place.
      if (wanted != shown) throw;
    }
  };
  if (!original.floor) return put(cap_file(), now->cap, original.cap);
  in_order(*now, {original.cap, *original.floor}, put);
}

}  // namespace ebbscale::thermal
