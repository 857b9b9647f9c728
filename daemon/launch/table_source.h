// The launch table that `serve` uses: the saved one, or else a quick one, measured in the
// background at times when no frames come.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "daemon/launch/table_file.h"
#include "kernels/opencl/program_cache.h"

namespace ebbscale::daemon {

class TableSource {
 public:
  TableSource(kernels::ProgramCache& programs, TableFile file);
  ~TableSource();

  // Null until there is one.
  std::shared_ptr<const governor::LaunchTable> table() const;

  // Measuring stops at once when a frame begins, and goes on a second after the last has ended.
  void frame_begins();
  void frame_ends();

 private:
  void measure(kernels::ProgramCache& programs);
  void wait_until_idle();

  TableFile file_;
  mutable std::mutex mutex_;
  std::shared_ptr<const governor::LaunchTable> table_;
  std::atomic<std::chrono::steady_clock::time_point> idle_from_;  // the far future during a frame
  int frames_ = 0;  // begun and not ended; the engine's thread's own
  bool stopping_ = false;
  std::condition_variable stop_asked_;
  std::thread thread_;
};

}  // namespace ebbscale::daemon
