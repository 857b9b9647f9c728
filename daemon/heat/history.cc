#include "daemon/heat/history.h"

#include <algorithm>

namespace ebbscale::daemon {

using governor::Record;

void History::add(Record record) {
  const std::scoped_lock lock(mutex_);
  if (records_.size() == capacity) records_.pop_front();
  records_.push_back(std::move(record));
  governor::drop_old_traces(records_);
  added_.notify_all();
}

std::vector<Record> History::all() const {
  const auto lock = lock_to_read();
  return {records_.begin(), records_.end()};
}

Record History::latest() const {
  const auto lock = lock_to_read();
  return records_.back();
}

std::vector<Record> History::after(thermal::Seconds time, thermal::Seconds patience) const {
  auto lock = lock_to_read();
  added_.wait_for(lock, patience, [&] { return !records_.empty() && records_.back().time > time; });
  return {std::ranges::upper_bound(records_, time, std::less(), &Record::time), records_.end()};
}

std::unique_lock<std::mutex> History::lock_to_read() const {
  std::unique_lock lock(mutex_);
  read_until_ = std::chrono::steady_clock::now() + std::chrono::seconds(3);
  return lock;
}

bool History::read_lately() const {
  const std::scoped_lock lock(mutex_);
  return std::chrono::steady_clock::now() < read_until_;
}

}  // namespace ebbscale::daemon
