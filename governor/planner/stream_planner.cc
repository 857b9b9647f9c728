#include "governor/planner/stream_planner.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ebbscale::governor {
namespace {

// A busy CPU core against the GPU at its top clock; estimated.
constexpr double host_load = 0.2;
// However hot the device is, a stream keeps this share of its rate, and so comes to an end.
constexpr double least_rate = 0.05;

// The deviations of time that an exit must have to spare at the fastest clock.
constexpr double deviations_to_stay = 3.1;
constexpr double deviations_to_rise = 3.9;

constexpr double changes_per_s = 3.0 / 60;
constexpr double most_credit = 3;
constexpr Seconds shortest_stay{8};
// Until then the times are still being learnt, and the exit may rise at once.
constexpr int first_frames = 8;

// Of the deadline. One late frame in a thousand keeps the reserve level.
constexpr double reserve_step = 0.01;
constexpr double late_share = 0.001;
constexpr double early_exit_steps = 3;
constexpr double most_reserve = 0.35;

constexpr double wait_memory = 32;  // frames
constexpr Seconds load_memory{20};
constexpr Seconds idle_after{2};

}  // namespace

double load_seconds(const FrameOutcome& outcome, const Clocks& clocks) {
  const auto load_at = [&](std::optional<double> mhz) { return std::pow(clocks.speed(mhz), 2); };
  return outcome.integral(load_at) + host_load * outcome.host_time.count();
}

Plan StreamPlanner::begin_frame(const Means& means, Seconds now, Seconds waited) {
  const Clocks& clocks = means.clocks;
  last_start_ = now;
  usual_wait_ += ((means.shared && job_.live() ? waited : Seconds(0)) - usual_wait_) / wait_memory;

  // Unless it is live, a stream holds the rate that it would have on a cool device.
  const int deepest = job_.pinned_exit.value_or(deepest_in_time(clocks));
  const double cool_speed = speed_for(deepest, Seconds(0), clocks);
  period_ = job_.live() ? Seconds(1 / job_.fps)
                        : times_.host_time() + times_.at_top()[deepest - 1] / cool_speed;
  choose_exit(deepest, period_, means, now);

  Plan plan{.exit = exit_};
  if (exit_ < deepest) {
    plan.reason = "the heat allows no deeper exit";
    if (!job_.live()) plan.period = period_;
  } else if (exit_ < job_.deepest_exit()) {
    plan.reason = "the deadline allows no deeper exit";
  } else {
    plan.reason = "the deepest exit fits";
  }
  planned_load_ = load_of(exit_, period_, clocks);
  if (exit_ == 1 || job_.pinned_exit) shed(plan, period_, means);
  plan.gpu_mhz = clocks.at_least(speed_for(exit_, period_, clocks));
  // A live stream that is slowed has no deadline left to meet.
  if (job_.deadline() && !(job_.live() && plan.period > Seconds(0))) set_pace(plan, means, waited);
  if (times_.frames() == 0) plan.period = {};
  return plan;
}

Seconds StreamPlanner::time_allowed() const {
  return job_.live() ? std::min(*job_.deadline(), Seconds(1 / job_.fps)) : *job_.deadline();
}

int StreamPlanner::deepest_in_time(const Clocks& clocks) const {
  int exit = job_.deepest_exit();
  if (!job_.deadline() || times_.frames() == 0) return exit;
  const Seconds time = time_allowed() * (1 - reserve_) - usual_wait_ - times_.host_time();
  for (; exit > 1; --exit) {
    const double spare = (exit > exit_ ? deviations_to_rise : deviations_to_stay) * times_.spread();
    if (times_.at_top()[exit - 1] * (1 + spare) <= time * clocks.speed(clocks.fastest())) break;
  }
  return exit;
}

// The mean speed of an exit's frames: as slow as the deadline allows, or else the period.
double StreamPlanner::speed_for(int exit, Seconds period, const Clocks& clocks) const {
  const Seconds time = (job_.deadline() ? time_allowed() : period) - times_.host_time();
  const double needed = time > Seconds(0) ? times_.at_top()[exit - 1] / time : 1;
  if (!job_.deadline()) return clocks.speed(clocks.at_least(needed));
  return std::clamp(needed * (1 + times_.spread()), clocks.speed(clocks.slowest()),
                    clocks.speed(clocks.fastest()));
}

double StreamPlanner::load_of(int exit, Seconds period, const Clocks& clocks) const {
  const double speed = speed_for(exit, period, clocks);
  const Seconds at_top = times_.at_top()[exit - 1];
  return (at_top * speed + times_.host_time() * host_load) /
         std::max(period, at_top / speed + times_.host_time());
}

// Mostly for a client that sends frames more slowly than they could be done.
double StreamPlanner::correction() const {
  const double doubt = planned_load_ + 1e-9;
  return std::clamp((used_sum_ + doubt) / (planned_sum_ + doubt), 0.05, 1.5);
}

void StreamPlanner::choose_exit(int deepest, Seconds period, const Means& means, Seconds now) {
  const auto deepest_within = [&](double budget) {
    int exit = deepest;
    while (exit > 1 && load_of(exit, period, means.clocks) * correction() > budget) --exit;
    // A deeper exit that is no better is not worth its heat.
    const auto psnr_db = [&](int of) { return job_.exits[of - 1].psnr_db; };
    while (exit > 1 && exit < deepest && psnr_db(exit) && psnr_db(exit) <= psnr_db(exit - 1))
      --exit;
    return exit;
  };
  int exit = job_.pinned_exit ? deepest : means.cautious ? 1 : deepest_within(means.budget.to_stay);
  const bool learning = times_.frames() < first_frames;
  if (exit > exit_ && !learning) {
    const bool may_rise = change_credit_ >= 2 && now - last_change_ >= shortest_stay;
    exit = may_rise ? std::max(exit_, deepest_within(means.budget.to_rise)) : exit_;
  }
  if (exit == exit_) return;
  if (!learning) change_credit_ = std::max(change_credit_ - 1, -most_credit);
  last_change_ = now;
  exit_ = exit;
}

// No cheaper exit is to be had, so the load must fall by doing fewer frames.
void StreamPlanner::shed(Plan& plan, Seconds period, const Means& means) {
  const double budget = (job_.live() ? means.budget.at_most : means.budget.to_stay) / correction();
  if (planned_load_ <= budget || times_.frames() == 0) return;
  if (job_.live() && !job_.pinned_exit) {
    const double rate = std::max(budget / planned_load_, least_rate);
    planned_load_ *= rate;
    frame_credit_ += rate;
    plan.skip = frame_credit_ < 1;
    if (!plan.skip) frame_credit_ -= 1;
    plan.reason = "even exit 1 is too hot, so frames are skipped";
    return;
  }
  while (planned_load_ > budget && period_ < period / least_rate) {
    period_ *= 1.02;
    planned_load_ = load_of(exit_, period_, means.clocks);
  }
  plan.period = period_;
  plan.reason = "slowed for the heat";
}

void StreamPlanner::set_pace(Plan& plan, const Means& means, Seconds waited) const {
  const Seconds left =
      job_.live() ? std::min(*job_.deadline() - waited, time_allowed()) : time_allowed();
  plan.pace = {.allowed = left,
               .reserve = time_allowed() * reserve_,
               .host_time = times_.host_time(),
               .at_top = times_.at_top(),
               .measured = times_.frames() > 0,
               .spread = times_.spread(),
               .clocks = means.clocks,
               .may_leave = !job_.pinned_exit,
               .milestone_interval = means.milestone_interval};
  if (!plan.pace->measured || job_.pinned_exit) return;
  const Seconds work = (left - times_.host_time()) * means.clocks.speed(means.clocks.fastest());
  while (plan.exit > 1 && times_.at_top()[plan.exit - 1] > work) {
    --plan.exit;
    plan.reason = "the frame began too late for a deeper exit";
  }
}

void StreamPlanner::end_frame(const FrameOutcome& outcome, const Clocks& clocks) {
  const auto speed_at = [&](std::optional<double> mhz) { return clocks.speed(mhz); };
  times_.add(outcome.exit, Seconds(outcome.integral(speed_at)), outcome.host_time);
  used_since_tick_ += load_seconds(outcome, clocks);
  if (times_.frames() <= first_frames) return;
  const bool left_early = outcome.exit != exit_;
  if (left_early) change_credit_ = std::max(change_credit_ - 2, -most_credit);
  // For what the profile cannot see, such as a clock that is slow to switch.
  const double steps = left_early ? early_exit_steps : outcome.late ? 1 : -late_share;
  reserve_ = std::clamp(reserve_ + reserve_step * steps, 0.0, most_reserve);
}

void StreamPlanner::tick(Seconds step) {
  const double kept = std::exp(-step / load_memory);
  planned_sum_ = (planned_sum_ + planned_load_ * step.count()) * kept;
  used_sum_ = (used_sum_ + std::exchange(used_since_tick_, 0)) * kept;
  change_credit_ = std::min(change_credit_ + changes_per_s * step.count(), most_credit);
}

bool StreamPlanner::active(Seconds now) const { return now - last_start_ < period_ + idle_after; }

}  // namespace ebbscale::governor
