// The one component that writes clocks. It takes them with the first frame, after journalling their
// limits, and gives them back when frames stop and when it is destroyed. Any thread may call it.
#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "daemon/clocks/clock_journal.h"
#include "daemon/config.h"
#include "thermal/clocks/held_clock.h"
#include "thermal/reading.h"

namespace ebbscale::daemon {

struct ClockReport {
  std::vector<std::string> devices;
  std::string note;  // why there are none, or why they are not being set
  bool held = false;
  thermal::ClockCounts counts;
};

class ClockControl {
 public:
  // `patterns` name the devices; with none, it is an Adreno if there is one. Throws if another
  // daemon controls one of them.
  ClockControl(const Config& config, const std::vector<std::string>& patterns);
  ClockControl(const ClockControl&) = delete;
  ClockControl& operator=(const ClockControl&) = delete;
  ~ClockControl() { release(); }

  // The first device's; empty with no control.
  std::vector<double> table_mhz() const;
  // The first device's clock as its driver shows it now; empty with no control, or if it cannot be
  // read or is 0. It is one read of sysfs, and takes no lock.
  std::optional<double> shown_mhz() const;
  // Sets the first device to this clock, and the others to the same share of their top one, each
  // within the limits that others have set.
  void set(double mhz);
  void release();
  void release_if_idle();
  // Puts in a reading the limits that others have set, with floor <= cap, and whether writes take.
  void amend(thermal::Reading& reading);
  ClockReport report() const;

 private:
  void choose_devices(const Config& config, const std::vector<std::string>& patterns);
  // These need the mutex held.
  bool update_journal();
  void give_back();
  void pause(const std::string& cause);

  ClockJournal journal_;
  std::vector<proto::Descriptor> claims_;
  mutable std::mutex mutex_;
  std::vector<thermal::HeldClock> clocks_;
  ClockJournal::Originals journalled_;
  std::string note_;
  std::chrono::steady_clock::time_point last_set_;
  std::chrono::steady_clock::time_point paused_until_;
};

}  // namespace ebbscale::daemon
