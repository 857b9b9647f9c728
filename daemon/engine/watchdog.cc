#include "daemon/engine/watchdog.h"

#include <spdlog/spdlog.h>

#include <cstdlib>
#include <utility>

#include "kernels/opencl/library.h"

namespace ebbscale::daemon {
namespace {

// Time is counted in ticks, so that a process that was stopped or starved is not taken for hung.
constexpr governor::Seconds tick_time{0.5};

}  // namespace

void give_up_on_the_gpu(const std::string& cause) {
  spdlog::error("{}; leaving, since only a new start can get the GPU back", cause);
  spdlog::default_logger()->flush();
  std::_Exit(1);
}

Ticker watch_driver_calls(governor::Seconds patience) {
  return {tick_time, [patience, seen = std::uint64_t{0}, waited = governor::Seconds(0)]() mutable {
            const std::uint64_t ended = kernels::driver_calls_ended;
            const bool stuck =
                std::exchange(seen, ended) == ended && kernels::driver_calls_begun > ended;
            waited = stuck ? waited + tick_time : governor::Seconds(0);
            if (waited <= patience) return;
            give_up_on_the_gpu(
                fmt::format("the OpenCL driver has not answered for {:.0f} s (if this recurs, try "
                            "--kernels plain, or raise kernels.start_timeout_s)",
                            patience.count()));
          }};
}

Watchdog::Watchdog(governor::Seconds patience, OnHang on_hang)
    : patience_(patience), on_hang_(std::move(on_hang)), ticker_(tick_time, [this] { tick(); }) {}

void Watchdog::begin(governor::Seconds slowest) {
  const std::scoped_lock lock(mutex_);
  allowed_ = patience_ + slowest;
  waited_ = {};
  cause_.clear();
}

void Watchdog::end() {
  const std::scoped_lock lock(mutex_);
  allowed_.reset();
}

void Watchdog::tick() {
  const std::scoped_lock lock(mutex_);
  if (!allowed_ || (waited_ += tick_time) <= *allowed_) return;
  if (!cause_.empty()) give_up_on_the_gpu(cause_);
  cause_ = fmt::format("the GPU has not answered for {:.0f} s", allowed_->count());
  allowed_ = waited_ + patience_;
  on_hang_(cause_);
}

}  // namespace ebbscale::daemon
