#include "daemon/heat/simulated_heat.h"

#include <fstream>
#include <sstream>

#include "daemon/boot_clock.h"
#include "daemon/folders.h"
#include "daemon/heat/limits_file.h"

namespace ebbscale::daemon {
namespace {

using thermal::Seconds;

// A shorter gap between real frames is a busy client, not the end of its video.
constexpr std::chrono::milliseconds longest_gap{500};

// A phone whose file has changed is another phone.
governor::PlannerSettings settings_for(const Config& config, const thermal::PhoneSpec& phone) {
  auto settings = config.planner_settings(thermal::SimulatedPhone(phone, 0).clocks_mhz());
  std::ostringstream file;
  file << std::ifstream(find_phone(config.phone)).rdbuf();
  keep_learnt_limits(settings, config.kernels.state_dir, file.str());
  return settings;
}

}  // namespace

SimulatedHeat::SimulatedHeat(const Config& config, const thermal::PhoneSpec& phone,
                             governor::Job shown_job)
    : Heat({.policy = config.policy, .profile = phone.name, .simulated = true},
           {.config_c = config.critical_c}, settings_for(config, phone), std::move(shown_job)),
      time_scale_(config.time_scale),
      simulation_(thermal::SimulatedPhone(phone, /*seed=*/1), governor_) {
  simulation_.sample();
  record({});
  ticker_.emplace(Seconds(1 / config.time_scale), [this] { run_one_second(); });
}

governor::Plan SimulatedHeat::begin_frame(const governor::Job& job, Seconds /*waited*/) {
  const std::scoped_lock lock(mutex_);
  const bool of_stand_in = job.stream == stand_in_stream_;
  if (!of_stand_in) {
    flowing_ = job;
    flowing_->stream = 0;  // so that like streams, one after another, are one job to the phone
  }
  governor::Plan plan = governor_.preview(of_stand_in ? job : *flowing_, now());
  if (!of_stand_in) {
    flowing_until_ = plan.skip ? std::chrono::steady_clock::now() + longest_gap
                               : std::chrono::steady_clock::time_point::max();
  }
  plan.period = {};  // the phone does the resting
  return plan;
}

void SimulatedHeat::end_frame(const governor::Job& /*job*/,
                              const std::optional<governor::FrameOutcome>& /*outcome*/) {
  const std::scoped_lock lock(mutex_);
  flowing_until_ = std::chrono::steady_clock::now() + longest_gap;
}

// Counted back from now, since a busy host makes the phone miss ticks.
Seconds SimulatedHeat::started() const {
  const std::scoped_lock lock(mutex_);
  return since_boot() - now() / time_scale_;
}

void SimulatedHeat::run_one_second() {
  const std::scoped_lock lock(mutex_);
  simulation_.set_job(stand_in_ ? stand_in_->request().job : flowing_);
  simulation_.run_until(now() + Seconds(1));
  if (coming_) {
    stand_in_stream_ = coming_->request().job.stream;
    simulation_.phone().warm_to_start(coming_->request().cooled_to_c);
  }
  simulation_.sample();
  record({});
  if (std::chrono::steady_clock::now() > flowing_until_) flowing_.reset();
}

}  // namespace ebbscale::daemon
