#include "daemon/heat/ticker.h"

#include <spdlog/spdlog.h>

namespace ebbscale::daemon {

Ticker::Ticker(std::chrono::duration<double> period, std::function<void()> tick)
    : thread_([period, tick = std::move(tick), stopped = stop_.get_future()] {
        using Clock = std::chrono::steady_clock;
        const auto step = std::chrono::duration_cast<Clock::duration>(period);
        auto next = Clock::now() + step;
        while (stopped.wait_until(next) == std::future_status::timeout) {
          try {
            tick();
          } catch (const std::exception& error) {
            spdlog::error("cannot take a sample: {}", error.what());
          }
          next += step;
          if (next < Clock::now()) next = Clock::now() + step;
        }
      }) {}

Ticker::~Ticker() {
  stop_.set_value();
  thread_.join();
}

}  // namespace ebbscale::daemon
