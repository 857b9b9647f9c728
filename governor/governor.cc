#include "governor/governor.h"

#include <utility>

namespace ebbscale::governor {
namespace {

constexpr Seconds slope_window{15};
// After this long without a frame, the critical temperature is estimated anew.
constexpr Seconds idle_after{60};
constexpr Seconds stale_after{10};

}  // namespace

Governor::Governor(std::unique_ptr<Policy> policy, CriticalSources sources)
    : policy_(std::move(policy)), sources_(sources), slope_(slope_window) {}

void Governor::observe(Seconds now, const thermal::Reading& reading) {
  slope_.add(now, reading.gpu_c);
  sampled_.reading = reading;
  sampled_.slope_c_per_s = slope_.c_per_s();
  sampled_at_ = now;
}

Record Governor::take_record(const Job& job) {
  return {.time = sampled_at_,
          .conditions = conditions(sampled_at_),
          .frames = std::exchange(tally_, {}),
          .next = preview(job, sampled_at_)};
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
  Plan plan = policy_->plan(job, conditions(now));
  if (job.pinned_exit) {
    plan.exit = *job.pinned_exit;
    plan.reason = "pinned by the stream";
  }
  return plan;
}

Plan Governor::begin_frame(const Job& job, Seconds now) {
  sampled_.critical = conditions(now).critical;
  last_work_ = now;
  return preview(job, now);
}

void Governor::end_frame(const FrameOutcome& outcome, Seconds now) {
  last_work_ = now;
  ++tally_.computed;
  if (outcome.late) ++tally_.late;
  tally_.exit_sum += outcome.exit;
  tally_.gpu_time += outcome.gpu_time;
  tally_.total_time += outcome.total_time;
}

}  // namespace ebbscale::governor
