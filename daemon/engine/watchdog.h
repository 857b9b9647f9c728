// Notices an OpenCL call that does not return. Nothing can interrupt one, so the most that can be
// done is to tell the clients, and in the end to leave, so that the service is started afresh.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "daemon/ticker.h"
#include "governor/job.h"

namespace ebbscale::daemon {

// Ends the process with status 1. It runs no destructor, since those would call the driver.
[[noreturn]] void give_up_on_the_gpu(const std::string& cause);

// For the start, when nobody can say how long the work should take: while the result lives, a call
// that is in the driver for longer than `patience` ends the process.
Ticker watch_driver_calls(governor::Seconds patience);

// For work whose time is known.
class Watchdog {
 public:
  // Called on the watchdog's thread. If the work then goes on for `patience` more, it gives up.
  using OnHang = std::function<void(const std::string& cause)>;

  Watchdog(governor::Seconds patience, OnHang on_hang);

  // Work that takes no longer than `slowest` on any healthy device, besides the patience.
  void begin(governor::Seconds slowest);
  // Waits for a call of OnHang that is under way.
  void end();

 private:
  void tick();

  governor::Seconds patience_;
  OnHang on_hang_;
  std::mutex mutex_;
  std::optional<governor::Seconds> allowed_;
  governor::Seconds waited_{};
  std::string cause_;  // once it has hung
  Ticker ticker_;
};

}  // namespace ebbscale::daemon
