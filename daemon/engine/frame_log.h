#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/engine/frames.h"

namespace ebbscale::daemon {

// The latest frames of all streams, in the detail that a trace shows. Any thread may call it.
class FrameLog {
 public:
  struct Entry {
    std::uint64_t stream = 0;
    governor::Seconds start{};  // since boot
    governor::Reason reason;
    bool skipped = false;
    governor::FrameOutcome outcome;
    governor::Seconds paused{};
    std::vector<FlushBatch> batches;

    std::size_t parts() const { return batches.size() + outcome.milestones.size(); }
  };

  void add(Entry entry) {
    const std::scoped_lock lock(mutex_);
    parts_ += entries_.emplace_back(std::move(entry)).parts();
    while (entries_.size() > most_frames || parts_ > most_parts) {
      parts_ -= entries_.front().parts();
      entries_.pop_front();
    }
  }

  // In the order in which they started.
  std::vector<Entry> all() const {
    std::unique_lock lock(mutex_);
    std::vector<Entry> entries(entries_.begin(), entries_.end());
    lock.unlock();
    std::ranges::stable_sort(entries, {}, &Entry::start);
    return entries;
  }

 private:
  // Together, about 3 MB at most.
  static constexpr std::size_t most_frames = 4096;
  static constexpr std::size_t most_parts = 32'768;

  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
  std::size_t parts_ = 0;
};

}  // namespace ebbscale::daemon
