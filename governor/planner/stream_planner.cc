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
// And at a clock that is held for the whole frame.
constexpr double deviations_when_held = 2.8;
// Steering within a frame pays while a clock switch takes no more than this share of the frame.
constexpr double longest_switch = 0.08;

// Until then the times are still being learnt, and the exit may rise at once.
constexpr int first_frames = 8;
// So many frames in a row at a nearer exit are paid for as one.
constexpr int longest_dip = 4;

// Of the deadline. One late frame in a thousand keeps the reserve level.
constexpr double reserve_step = 0.01;
constexpr double late_share = 0.001;
constexpr double early_exit_steps = 3;
constexpr double most_reserve = 0.35;

constexpr double wait_memory = 32;  // frames
constexpr Seconds load_memory{20};
constexpr Seconds shed_memory{60};
constexpr double much_shed_load = 0.05;
constexpr Seconds idle_after{2};

}  // namespace

double load_seconds(const FrameOutcome& outcome, const Clocks& clocks) {
  const auto load_at = [&](std::optional<double> mhz) { return std::pow(clocks.speed(mhz), 2); };
  return outcome.integral(load_at) + host_load * outcome.host_time.count();
}

void StreamPlanner::follow(const StreamPlanner& earlier) {
  if (job_.live() && job_.pixels == earlier.job_.pixels && job_.exits == earlier.job_.exits) {
    times_.inherit(earlier.times_);
  }
}

Plan StreamPlanner::begin_frame(const Means& means, Seconds now, Seconds waited) {
  const Clocks& clocks = means.clocks;
  const Seconds since_last = now - std::exchange(last_start_, now);
  const Seconds wait = means.shared && job_.live() ? std::min(waited, time_allowed()) : Seconds(0);
  usual_wait_ += (wait - usual_wait_) / wait_memory;

  // Unless it is live, a stream holds the rate that it would have on a cool device.
  const int deepest = job_.pinned_exit.value_or(deepest_in_time(clocks, usual_wait_));
  const double cool_speed = speed_for(deepest, Seconds(0), means);
  period_ = job_.live() ? Seconds(1 / job_.fps)
                        : times_.host_time() + times_.at_top()[deepest - 1] / cool_speed;
  choose_exit(deepest, means, now);

  Plan plan{.exit = exit_, .reason = because(cause_of_exit(deepest, means))};
  if (exit_ < deepest && !job_.live()) plan.period = period_;
  const bool may_skip = job_.live() && !job_.pinned_exit;
  // Nor is a deadline worth a fast clock if the heat does not even allow the least rate.
  const bool too_hot = times_.frames() > 0 && exit_ == 1 &&
                       means.budget.at_most < least_rate * load_of(1, period_, means);
  const bool hopeless = may_skip && (too_hot || too_slow(clocks));
  double speed = hopeless ? affordable_speed(means) : speed_for(exit_, period_, means);
  planned_load_ = load_at(exit_, speed, period_);
  shed_load_ = 0;
  if (times_.frames() == 0) {
    plan.period = {};
  } else if (may_skip && exit_ == 1) {
    skip_for_heat(plan, speed, since_last, means);
  } else if (exit_ == 1 || job_.pinned_exit) {
    slow_for_heat(plan, means);
    speed = speed_for(exit_, period_, means);
  }
  plan.gpu_mhz = rising_since_ ? clocks.fastest() : clocks.at_least(speed);
  // A live stream that is slowed has no deadline left to meet either.
  const bool slowed = job_.live() && plan.period > Seconds(0);
  if (job_.deadline() && !hopeless && !slowed && !rising_since_) set_pace(plan, means, waited);
  return plan;
}

Seconds StreamPlanner::time_allowed() const {
  return job_.live() ? std::min(*job_.deadline(), Seconds(1 / job_.fps)) : *job_.deadline();
}

int StreamPlanner::deepest_in_time(const Clocks& clocks, Seconds wait) const {
  int exit = job_.deepest_exit();
  if (!job_.deadline() || !times_.known()) return exit;
  const Seconds time = time_allowed() * (1 - reserve_) - wait - times_.host_time();
  for (; exit > 1; --exit) {
    const double spare = (exit > exit_ ? deviations_to_rise : deviations_to_stay) * times_.spread();
    if (times_.at_top()[exit - 1] * (1 + spare) <= time * clocks.speed(clocks.fastest())) break;
  }
  return exit;
}

bool StreamPlanner::too_slow(const Clocks& clocks) const {
  return job_.deadline() && times_.frames() > 0 &&
         times_.at_top()[0] / clocks.speed(clocks.fastest()) + times_.host_time() > time_allowed();
}

bool StreamPlanner::steers(const Means& means) const {
  return means.switch_time <= time_allowed() * longest_switch;
}

// The mean speed of an exit's frames: as slow as the deadline allows, or else the period.
double StreamPlanner::speed_for(int exit, Seconds period, const Means& means) const {
  const Clocks& clocks = means.clocks;
  const auto needed = [&](Seconds whole) {
    const Seconds time = whole - times_.host_time();
    return time > Seconds(0) ? times_.at_top()[exit - 1] / time : 1;
  };
  if (!job_.deadline()) return clocks.speed(clocks.at_least(needed(period)));
  if (!steers(means)) {
    const double spare = 1 + deviations_when_held * times_.spread();
    return clocks.speed(clocks.at_least(needed(time_allowed() * (1 - reserve_)) * spare));
  }
  return std::clamp(needed(time_allowed()) * (1 + times_.spread()), clocks.speed(clocks.slowest()),
                    clocks.speed(clocks.fastest()));
}

// With no deadline left to meet, a faster clock only buys a few more frames for much more heat.
double StreamPlanner::affordable_speed(const Means& means) const {
  const Clocks& clocks = means.clocks;
  double speed = clocks.speed(clocks.slowest());
  for (const double mhz : clocks.mhz) {
    const bool keeps_up = times_.at_top()[0] / speed + times_.host_time() < period_;
    if (keeps_up || load_at(1, clocks.speed(mhz), period_) > means.budget.to_stay) break;
    speed = clocks.speed(mhz);
  }
  return speed;
}

double StreamPlanner::load_at(int exit, double speed, Seconds period) const {
  const Seconds at_top = times_.at_top()[exit - 1];
  return (at_top * speed + times_.host_time() * host_load) /
         std::max(period, at_top / speed + times_.host_time());
}

double StreamPlanner::load_of(int exit, Seconds period, const Means& means) const {
  return load_at(exit, speed_for(exit, period, means), period);
}

// Mostly for a client that sends frames more slowly than they could be done.
double StreamPlanner::correction() const {
  const double doubt = planned_load_ + 1e-9;
  return std::clamp((used_sum_ + doubt) / (planned_sum_ + doubt), 0.05, 1.5);
}

int StreamPlanner::deepest_within(double budget, int deepest, const Means& means) const {
  int exit = deepest;
  while (exit > 1 && load_of(exit, period_, means) * correction() > budget) --exit;
  // A deeper exit that is no better is not worth its heat.
  const auto psnr_db = [&](int of) { return job_.exits[of - 1].psnr_db; };
  while (exit > 1 && exit < deepest && psnr_db(exit) && psnr_db(exit) <= psnr_db(exit - 1)) --exit;
  return exit;
}

void StreamPlanner::choose_exit(int deepest, const Means& means, Seconds now) {
  int exit = deepest;
  if (!job_.pinned_exit) {
    exit = means.cautious ? 1 : deepest_within(means.budget.to_stay, deepest, means);
  }
  const bool learning = times_.frames() < first_frames;
  if (exit > exit_ && !learning) {
    const int allowed = deepest_within(means.budget.to_rise, deepest, means);
    exit = ration_.may_rise(now) ? std::max(exit_, allowed) : exit_;
  }
  // A clock that is slow to switch goes up first.
  if (exit > exit_ && !learning && job_.deadline() && !steers(means)) {
    if (!rising_since_) rising_since_ = now;
    if (now - *rising_since_ < 2 * means.switch_time) return;
  }
  rising_since_.reset();
  if (exit != exit_ && !learning) ration_.spend(now);
  exit_ = exit;
}

Cause StreamPlanner::cause_of_exit(int deepest, const Means& means) const {
  if (exit_ < deepest) {
    const bool fits = deepest_within(means.budget.to_rise, deepest, means) > exit_;
    return fits ? Cause::settling : means.budget.cause;
  }
  if (too_slow(means.clocks)) return Cause::too_slow;
  if (exit_ == job_.deepest_exit()) return Cause::deepest;
  return deepest_in_time(means.clocks, {}) > exit_ ? Cause::sharing : Cause::deadline;
}

// No cheaper exit is to be had, so the load must fall by doing fewer frames. The budget is earned
// by the second, since a frame may last several periods.
void StreamPlanner::skip_for_heat(Plan& plan, double speed, Seconds since_last,
                                  const Means& means) {
  // A stream that loses many frames anyway loses a few more, to have a margin for bursts.
  const double allowed = usual_shed_load_ > much_shed_load
                             ? std::min(means.budget.at_most, means.budget.to_run)
                             : means.budget.at_most;
  const double budget = std::max(allowed / correction(), planned_load_ * least_rate);
  const double cost = (times_.at_top()[0] * speed + times_.host_time() * host_load).count();
  if (planned_load_ <= budget) return;
  shed_load_ = planned_load_ - budget;
  planned_load_ = budget;
  load_credit_ = std::min(load_credit_ + budget * since_last.count(), 2 * cost);
  plan.skip = load_credit_ < cost;
  if (!plan.skip) load_credit_ -= cost;
  plan.reason = because(Cause::too_hot);
}

void StreamPlanner::slow_for_heat(Plan& plan, const Means& means) {
  const double budget = (job_.live() ? means.budget.at_most : means.budget.to_run) / correction();
  if (planned_load_ <= budget) return;
  const Seconds longest = period_ / least_rate;
  while (planned_load_ > budget && period_ < longest) {
    period_ *= 1.02;
    planned_load_ = load_of(exit_, period_, means);
  }
  plan.period = period_;
  plan.reason = because(Cause::slowed);
}

void StreamPlanner::set_pace(Plan& plan, const Means& means, Seconds waited) const {
  const Seconds left =
      job_.live() ? std::min(*job_.deadline() - waited, time_allowed()) : time_allowed();
  const bool held = !steers(means) && times_.frames() > 0;
  const Clocks clocks =
      held ? means.clocks.held_at(speed_for(exit_, period_, means)) : means.clocks;
  plan.pace = {.allowed = left,
               .reserve = time_allowed() * reserve_ + (held ? Seconds(0) : means.switch_time / 2),
               .host_time = times_.host_time(),
               .at_top = times_.at_top(),
               .measured = times_.frames() > 0,
               .spread = times_.spread(),
               .clocks = clocks,
               .may_leave = !job_.pinned_exit,
               .milestone_interval = means.milestone_interval};
  if (!plan.pace->measured || job_.pinned_exit) return;
  const Seconds work = (left - times_.host_time()) * clocks.speed(clocks.fastest());
  while (plan.exit > 1 && times_.at_top()[plan.exit - 1] > work) {
    --plan.exit;
    plan.reason = because(Cause::late_start);
  }
}

void StreamPlanner::end_frame(const FrameOutcome& outcome, const Clocks& clocks) {
  const auto speed_at = [&](std::optional<double> mhz) { return clocks.speed(mhz); };
  times_.add(outcome.exit, Seconds(outcome.integral(speed_at)), outcome.host_time);
  used_since_tick_ += load_seconds(outcome, clocks);
  if (times_.frames() <= first_frames) return;
  const bool left_early = outcome.exit != exit_;
  dipped_frames_ = left_early ? dipped_frames_ + 1 : 0;
  const bool new_dip = dipped_frames_ % longest_dip == 1;
  if (new_dip && !ration_.pay_for_dip()) {
    exit_ = outcome.exit;
    ration_.spend(last_start_);
  }
  // For what the profile cannot see.
  const double steps = new_dip ? early_exit_steps : outcome.late ? 1 : -late_share;
  reserve_ = std::clamp(reserve_ + reserve_step * steps, 0.0, most_reserve);
}

void StreamPlanner::tick(Seconds step) {
  const double kept = std::exp(-step / load_memory);
  planned_sum_ = (planned_sum_ + planned_load_ * step.count()) * kept;
  used_sum_ = (used_sum_ + std::exchange(used_since_tick_, 0)) * kept;
  usual_shed_load_ += (shed_load_ - usual_shed_load_) * (1 - std::exp(-step / shed_memory));
  ration_.earn(step);
}

bool StreamPlanner::active(Seconds now) const { return now - last_start_ < period_ + idle_after; }

}  // namespace ebbscale::governor
