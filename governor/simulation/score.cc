#include "governor/simulation/score.h"

#include <algorithm>

#include "proto/delivery.h"

namespace ebbscale::governor {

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
  proto::Delivery delivery{on_time_by_exit_};
  delivery.missed = std::max(paced, exit_.count) - delivery.on_time();
  std::vector<std::optional<double>> exits_db;
  exits_db.reserve(job_.exits.size());
  for (const auto& exit : job_.exits) exits_db.push_back(exit.psnr_db);
  return {.frames = exit_.count,
          .late_fraction = delivery.late_fraction().value_or(0),
          .phone = truth,
          .mean_exit = exit_.value(),
          .mean_psnr_db = delivery.mean_psnr_db(exits_db),
          .exit_switches_per_min = static_cast<double>(switches_) / (elapsed.count() / 60),
          .mj_per_frame = millijoules_.value(),
          .gpu_ms_unthrottled = gpu_ms_unthrottled_.value(),
          .gpu_ms_throttled = gpu_ms_throttled_.value()};
}

}  // namespace ebbscale::governor
