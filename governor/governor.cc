#include "governor/governor.h"

#include <algorithm>
#include <utility>

namespace ebbscale::governor {
namespace {

constexpr Seconds slope_window{15};
// After this long without a frame, the critical temperature is estimated anew.
constexpr Seconds idle_after{60};
constexpr Seconds stale_after{10};

Plan with_pin(const Job& job, Plan plan) {
  if (job.pinned_exit) {
    plan.exit = *job.pinned_exit;
    plan.reason = plan.period > Seconds(0)
                      ? Reason{Cause::slowed, "pinned by the stream, and slowed for the heat"}
                      : because(Cause::pinned);
  }
  return plan;
}

}  // namespace

Governor::Governor(std::unique_ptr<Policy> policy, CriticalSources sources)
    : policy_(std::move(policy)), sources_(sources), slope_(slope_window) {}

void Governor::set_policy(std::unique_ptr<Policy> policy) {
  policy_ = std::move(policy);
  policy_->observe(sampled_at_, sampled_.reading);
}

void Governor::observe(Seconds now, const thermal::Reading& reading) {
  slope_.add(now, reading.gpu_c);
  sampled_.reading = reading;
  sampled_.slope_c_per_s = slope_.c_per_s();
  sampled_at_ = now;
  policy_->observe(now, reading);
}

Record Governor::take_record(const Job& job) {
  return {.time = sampled_at_,
          .conditions = conditions(sampled_at_),
          .frames = std::exchange(tally_, {}),
          .next = preview(job, sampled_at_),
          .outlook = outlook()};
}

Conditions Governor::conditions(Seconds now) const {
  Conditions current = sampled_;
  if (stale(now)) {
    current.reading = {.gpu_lost = sampled_.reading.gpu_c || sampled_.reading.gpu_lost};
    current.slope_c_per_s.reset();
  }
  if (!last_work_ || now - *last_work_ >= idle_after) {
    current.critical = estimate_critical(sources_, current.reading);
  }
  return current;
}

bool Governor::stale(Seconds now) const { return now - sampled_at_ > stale_after; }

Plan Governor::preview(const Job& job, Seconds now) const {
  Plan plan = with_pin(job, policy_->plan(job, conditions(now)));
  plan.pace.reset();  // it points into the policy, which a record may outlive
  return plan;
}

Plan Governor::begin_frame(const Job& job, Seconds now, Seconds waited) {
  sampled_.critical = conditions(now).critical;
  last_work_ = now;
  frame_policies_[job.stream] = policy_;
  Plan plan = with_pin(job, policy_->begin_frame(job, conditions(now), now, waited));
  if (plan.skip) {
    ++tally_.skipped;
    drop_frames(1);
  }
  return plan;
}

void Governor::end_frame(const Job& job, const FrameOutcome& outcome, Seconds now) {
  frame_policies_.at(job.stream)->end_frame(job, outcome, now);
  last_work_ = now;
  ++tally_.computed;
  auto& on_time = tally_.on_time_by_exit;
  on_time.resize(std::max(on_time.size(), job.exits.size()));
  ++(outcome.late ? tally_.late : on_time[outcome.exit - 1]);
  tally_.exit_sum += outcome.exit;
  tally_.gpu_time += outcome.gpu_time;
  tally_.total_time += outcome.total_time;
  if (outcome.gpu_mhz) {
    tally_.clocked_time += outcome.kernel_time;
    tally_.megacycles += outcome.integral([](std::optional<double> mhz) { return *mhz; });
  }
  if (!outcome.milestones.empty()) tally_.traces.push_back({now, outcome});
}

void Governor::end_stream(std::uint64_t stream) {
  frame_policies_.erase(stream);
  policy_->end_stream(stream);
}

bool Governor::plan_stands(std::uint64_t stream) const {
  return frame_policies_.at(stream) == policy_;
}

}  // namespace ebbscale::governor
