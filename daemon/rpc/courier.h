// Threads that run tasks in order. Replies go through them, because gRPC serialises a message and
// writes to the socket on the thread that sends it, and that must not be the engine's. Live streams
// have their own, so that they do not wait while a large picture is sent.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace ebbscale::daemon {

class TaskThread {
 public:
  TaskThread() : thread_(&TaskThread::run, this) {}
  // Runs the tasks that are still waiting.
  ~TaskThread() {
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

class Courier {
 public:
  void post(bool live, std::function<void()> task) {
    (live ? live_ : batch_).post(std::move(task));
  }

 private:
  TaskThread live_, batch_;
};

}  // namespace ebbscale::daemon
