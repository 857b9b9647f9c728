#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <thread>

namespace ebbscale::daemon {

// Calls a function once a period on a thread of its own, until destroyed. Ticks that were missed
// are made up only if they are a moment late.
class Ticker {
 public:
  Ticker(std::chrono::duration<double> period, std::function<void()> tick);
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;
  ~Ticker();

 private:
  std::promise<void> stop_;
  std::thread thread_;
};

}  // namespace ebbscale::daemon
