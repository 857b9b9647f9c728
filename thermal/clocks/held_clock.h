// One device's clock, borrowed. It remembers the limits to give back, notices when someone else
// changes them, and stays between the floor and the cap that others have set.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "thermal/clocks/clock_device.h"
#include "thermal/clocks/write_watch.h"

namespace ebbscale::thermal {

struct ClockCounts {
  std::uint64_t changes = 0;
  std::uint64_t refused = 0;
  std::uint64_t overwritten = 0;
};

class HeldClock {
 public:
  using Time = std::chrono::steady_clock::time_point;

  explicit HeldClock(ClockDevice device);

  const ClockDevice& device() const { return device_; }
  const ClockCounts& counts() const { return counts_; }
  // Writes in a row that read back as something else.
  int misses() const { return misses_; }
  // Set from take() until release().
  const std::optional<ClockDevice::Original>& original() const { return original_; }

  // Reads the files, and takes in what others have written. It writes nothing.
  void look(Time now);
  // After look(): whether the original limits can be told.
  bool can_take() const;
  // Notes them if so. Journal them before set().
  void take();
  // The limits that others have set, as of look().
  double cap_mhz() const;
  std::optional<double> floor_mhz() const;
  bool is_at(double mhz) const;

  // After take(). While the last write has yet to show it writes nothing, so that the files can
  // show only one old value of ours. Both throw std::system_error.
  void set(double mhz, Time now);
  void release(Time now);

 private:
  void look_at_pinned(Time now);
  void judge_write();

  ClockDevice device_;
  std::optional<WriteWatch> cap_watch_;  // an Adreno's, for another's cap that equals ours
  ClockCounts counts_;
  std::optional<ClockDevice::Original> original_;
  std::optional<ClockDevice::Limits> seen_;
  ClockDevice::Limits last_read_;  // before `seen_`, however many reads have failed since
  std::optional<ClockDevice::Limits> written_;
  std::optional<double> passing_cap_mhz_;
  std::optional<Time> write_due_;  // while the last write has yet to show
  Time restore_due_;               // until then, the files may still show limits of ours
  int misses_ = 0;
};

}  // namespace ebbscale::thermal
