#include "daemon/heat/simulated_heat.h"

namespace ebbscale::daemon {
namespace {

using thermal::Seconds;

// A shorter gap between real frames is a busy client, not the end of its video.
constexpr std::chrono::milliseconds longest_gap{500};

}  // namespace

SimulatedHeat::SimulatedHeat(const Config& config, const thermal::PhoneSpec& phone,
                             governor::Job shown_job)
    : Heat({.policy = config.policy, .profile = phone.name, .simulated = true},
           {.config_c = config.critical_c}, std::move(shown_job)),
      simulation_(thermal::SimulatedPhone(phone, /*seed=*/1), governor_) {
  simulation_.sample();
  record({});
  ticker_.emplace(Seconds(1 / config.time_scale), [this] { run_one_second(); });
}

governor::Plan SimulatedHeat::begin_frame(const governor::Job& job) {
  const std::scoped_lock lock(mutex_);
  flowing_ = job;
  flowing_until_ = WallClock::time_point::max();
  return governor_.preview(job, now());
}

void SimulatedHeat::end_frame(const std::optional<governor::FrameOutcome>& /*outcome*/) {
  const std::scoped_lock lock(mutex_);
  flowing_until_ = WallClock::now() + longest_gap;
}

void SimulatedHeat::run_one_second() {
  const std::scoped_lock lock(mutex_);
  simulation_.set_job(flowing_);
  simulation_.run_until(now() + Seconds(1));
  simulation_.sample();
  record({});
  if (WallClock::now() > flowing_until_) flowing_.reset();
}

}  // namespace ebbscale::daemon
