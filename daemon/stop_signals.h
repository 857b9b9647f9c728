// SIGINT, SIGTERM and SIGHUP. While the daemon loads, which can take minutes and holds nothing that
// must be given back, they end it at once. After that they ask it to stop.
#pragma once

#include <atomic>
#include <csignal>
#include <thread>

namespace ebbscale::daemon {

class StopSignals {
 public:
  // Before any other thread starts, since threads inherit which signals are blocked.
  StopSignals();
  ~StopSignals();

  void end_loading() { loading_ = false; }
  void wait() { thread_.join(); }

 private:
  sigset_t signals_{};
  std::atomic<bool> loading_ = true;
  std::thread thread_;
};

}  // namespace ebbscale::daemon
