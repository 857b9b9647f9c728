// A thread that runs tasks in order. Replies go through it, because gRPC serialises a message and
// writes to the socket on the thread that sends it, and that must not be the engine's.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace ebbscale::daemon {

class Courier {
 public:
  Courier() : thread_(&Courier::run, this) {}
  // Runs the tasks that are still waiting.
  ~Courier() {
    post(nullptr);
    thread_.join();
  }

  void post(std::function<void()> task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    posted_.notify_one();
  }

 private:
  void run() {
    while (const auto task = take()) task();
  }

  std::function<void()> take() {
    std::unique_lock lock(mutex_);
    posted_.wait(lock, [&] { return !tasks_.empty(); });
    auto task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> tasks_;
  std::thread thread_;
};

}  // namespace ebbscale::daemon
