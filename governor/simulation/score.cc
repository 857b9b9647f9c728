#include "governor/simulation/score.h"

#include <algorithm>
#include <numeric>

namespace ebbscale::governor {
namespace {

constexpr double missed_penalty_db = 3;

}  // namespace

Score::Score(Job job) : job_(std::move(job)), on_time_by_exit_(job_.exits.size()) {}

void Score::add(int exit, bool late, const thermal::SimulatedPhone::FrameCost& cost) {
  if (last_exit_ != 0 && exit != last_exit_) ++switches_;
  last_exit_ = exit;
  if (!late) ++on_time_by_exit_[exit - 1];
  exit_.add(exit);
  millijoules_.add(cost.joules * 1000);
  (cost.throttled ? gpu_ms_throttled_ : gpu_ms_unthrottled_).add(cost.gpu_time.count() * 1000);
}

Summary Score::summary(thermal::Seconds elapsed,
                       const thermal::SimulatedPhone::Truth& truth) const {
  // The nudge keeps a product such as 1799.9999999 from losing a frame.
  const auto paced = static_cast<std::int64_t>(elapsed.count() * job_.fps + 1e-6);
  const std::int64_t due = std::max(paced, exit_.count);
  const std::int64_t missed = due - std::reduce(on_time_by_exit_.begin(), on_time_by_exit_.end());
  return {.frames = exit_.count,
          .late_fraction = due > 0 ? static_cast<double>(missed) / static_cast<double>(due) : 0,
          .phone = truth,
          .mean_exit = exit_.value(),
          .mean_psnr_db = mean_psnr_db(due, missed),
          .exit_switches_per_min = static_cast<double>(switches_) / (elapsed.count() / 60),
          .mj_per_frame = millijoules_.value(),
          .gpu_ms_unthrottled = gpu_ms_unthrottled_.value(),
          .gpu_ms_throttled = gpu_ms_throttled_.value()};
}

std::optional<double> Score::mean_psnr_db(std::int64_t due, std::int64_t missed) const {
  Mean mean{.count = due};
  for (std::size_t i = 0; i < job_.exits.size(); ++i) {
    const auto psnr_db = job_.exits[i].psnr_db;
    if (!psnr_db) return std::nullopt;
    mean.sum += *psnr_db * static_cast<double>(on_time_by_exit_[i]);
    if (i == 0) mean.sum += (*psnr_db - missed_penalty_db) * static_cast<double>(missed);
  }
  return mean.value();
}

}  // namespace ebbscale::governor
