#pragma once

#include <string>

#include "tests/support/scratch_folder.h"
#include "thermal/clocks/clock_device.h"
#include "thermal/sysfs.h"

namespace ebbscale::tests {

// A devfreq GPU whose files show a write only at show(). It needs diverted_writes.cc.
class LateKernel : public ScratchFolder {
 public:
  using Limits = thermal::ClockDevice::Limits;

  static constexpr std::int64_t mhz = 1'000'000;
  static constexpr Limits original{900 * mhz, 300 * mhz};

  LateKernel() {
    write(folder_ / "available_frequencies", "300000000 600000000 900000000\n");
    put(original, ".asked");
    show();
  }

  thermal::ClockDevice device() const { return thermal::ClockDevice::find_all(path()).at(0); }
  // What the limits will be, once the kernel has caught up.
  Limits asked() const { return {number_in("max_freq.asked"), number_in("min_freq.asked")}; }
  void show() const { show(asked()); }
  void show(const Limits& limits) const { put(limits, ""); }

 private:
  void put(const Limits& limits, const std::string& suffix) const {
    write(folder_ / ("max_freq" + suffix), std::to_string(limits.cap) + '\n');
    write(folder_ / ("min_freq" + suffix), std::to_string(limits.floor) + '\n');
  }
  std::int64_t number_in(const char* file) const {
    return static_cast<std::int64_t>(thermal::read_number(path() / folder_ / file).value());
  }

  std::filesystem::path folder_ = "class/devfreq/0.gpu";
};

}  // namespace ebbscale::tests
