#include "daemon/ticker.h"

#include <spdlog/spdlog.h>

namespace ebbscale::daemon {
namespace {

// A busy host may wake the thread less often than a fast simulated phone ticks.
constexpr std::chrono::milliseconds most_lag{200};

}  // namespace

Ticker::Ticker(std::chrono::duration<double> period, std::function<void()> tick)
    : thread_([period, tick = std::move(tick), stopped = stop_.get_future()] {
        const auto step = std::chrono::duration_cast<std::chrono::steady_clock::duration>(period);
        auto next = std::chrono::steady_clock::now() + step;
        while (stopped.wait_until(next) == std::future_status::timeout) {
          try {
            tick();
          } catch (const std::exception& error) {
            spdlog::error("a periodic task failed: {}", error.what());
          }
          next += step;
          if (next + most_lag < std::chrono::steady_clock::now())
            next = std::chrono::steady_clock::now() + step;
        }
      }) {}

Ticker::~Ticker() {
  stop_.set_value();
  thread_.join();
}

}  // namespace ebbscale::daemon
