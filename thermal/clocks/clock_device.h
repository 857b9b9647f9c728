// A processor whose clock can be set through sysfs, which has a cap file and a floor file for it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ebbscale::thermal {

class ClockDevice {
 public:
  // As the files hold them: an Adreno's power levels, or frequencies in the driver's unit.
  struct Limits {
    std::int64_t cap = 0;
    std::int64_t floor = 0;

    bool operator==(const Limits&) const = default;
  };
  // What is to be given back. There is no floor if the floor is not written.
  struct Original {
    std::int64_t cap = 0;
    std::optional<std::int64_t> floor;

    bool operator==(const Original&) const = default;
  };

  // Every Adreno, devfreq device and cpufreq cluster that has a table of clocks.
  static std::vector<ClockDevice> find_all(const std::filesystem::path& sysfs_root);

  // Such as "kgsl-3d0", "fb000000.gpu" or "policy4".
  std::string name() const { return folder_.filename(); }
  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path cap_file() const;
  bool is_adreno() const;
  // Newer kernels show a write to devfreq's or cpufreq's limits only after a moment.
  bool may_show_late() const { return !is_adreno(); }
  // Throws std::system_error if a write would be refused.
  void require_writable() const;

  std::vector<double> table_mhz() const;  // slowest first
  double top_mhz() const { return steps_.back().mhz; }
  double mhz_of_cap(std::int64_t cap) const;
  double mhz_of_floor(std::int64_t floor) const;
  // The limits for the fastest clock of the table that is not above `mhz`, or for the slowest. An
  // Adreno runs OpenCL work at its cap, so it keeps the floor `shown`; other devices are pinned.
  Limits limits_for(double mhz, const Limits& shown) const;
  // Whether a write took. An Adreno's did even if a floor that has since risen cut it.
  bool keeps(const Limits& written, const Limits& shown) const;
  // True of limits that no writer meant: so someone has lowered the cap past our floor.
  bool crossed(const Limits& limits) const;

  std::optional<Limits> read() const;
  // Empty if it cannot be read, or is 0.
  std::optional<double> shown_mhz() const;
  // An Adreno's thermal limit, which binds beside the cap. It is only ever read.
  std::optional<double> thermal_cap_mhz() const;
  // Writes the limits that differ, in the order that keeps the floor from passing the cap, since
  // drivers clamp such a write in silence. Throws std::system_error.
  void write(const Limits& from, const Limits& to) const;
  // Writes even a limit that reads right: the file may show an older value, or a thermal cap in
  // force, in place of what was last asked for. Throws std::system_error.
  void restore(const Original& original) const;

 private:
  struct Driver;
  struct Step {
    double mhz;
    std::int64_t value;
  };

  ClockDevice(const Driver& driver, std::filesystem::path folder);
  bool faster(std::int64_t a, std::int64_t b) const { return is_adreno() ? a < b : a > b; }
  void in_order(const Limits& from, const Limits& to, auto put) const;

  const Driver* driver_;
  std::filesystem::path folder_;
  std::vector<Step> steps_;  // slowest first
};

}  // namespace ebbscale::thermal
