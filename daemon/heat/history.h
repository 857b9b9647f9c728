#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <vector>

#include "governor/governor.h"

namespace ebbscale::daemon {

// The last two hours of records. Readers take copies, so a slow one holds nobody up.
class History {
 public:
  static constexpr std::size_t capacity = 2 * 60 * 60;

  void add(governor::Record record);

  std::vector<governor::Record> all() const;
  // There must be one.
  governor::Record latest() const;
  // The records later than `time`. If there are none, waits up to `patience` for one.
  std::vector<governor::Record> after(thermal::Seconds time, thermal::Seconds patience) const;
  // Whether anyone has taken records in the last few seconds.
  bool read_lately() const;

 private:
  std::unique_lock<std::mutex> lock_to_read() const;

  mutable std::mutex mutex_;
  mutable std::condition_variable added_;
  std::deque<governor::Record> records_;
  mutable std::chrono::steady_clock::time_point read_until_;
};

}  // namespace ebbscale::daemon
