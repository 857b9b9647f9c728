#pragma once

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <span>

namespace ebbscale::client {

// Passes bytes from one thread to another with no buffer between them.
class Handover {
 public:
  // Returns when all have been read, or it has been closed.
  void write(std::span<const char> bytes) {
    std::unique_lock lock(mutex_);
    offered_ = bytes;
    changed_.notify_all();
    changed_.wait(lock, [&] { return closed_ || offered_.empty(); });
  }

  // Waits for some, and returns their count: zero once it has been closed.
  std::size_t read(std::span<char> room) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || !offered_.empty(); });
    if (closed_) return 0;
    const std::size_t count = std::min(room.size(), offered_.size());
    std::copy_n(offered_.begin(), count, room.begin());
    offered_ = offered_.subspan(count);
    if (offered_.empty()) changed_.notify_all();
    return count;
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

  bool closed() {
    const std::lock_guard lock(mutex_);
    return closed_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::span<const char> offered_;
  bool closed_ = false;
};

}  // namespace ebbscale::client
