#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "governor/policies/policy.h"
#include "thermal/slope.h"

namespace ebbscale::governor {

// A frame that had milestones.
struct FrameTrace {
  Seconds end{};
  FrameOutcome outcome;
};

// Sums over the frames that ended between two samples.
struct FrameTally {
  int computed = 0;
  int late = 0;     // dropped ones too
  int skipped = 0;  // those of them that the policy gave up
  int exit_sum = 0;
  std::vector<int> on_time_by_exit;
  Seconds gpu_time{};
  Seconds total_time{};
  // Of the frames whose clock was set.
  Seconds clocked_time{};
  double megacycles = 0;
  std::vector<FrameTrace> traces;
};

// One second of history.
struct Record {
  Seconds time{};
  Conditions conditions;
  FrameTally frames;
  Plan next;  // what a frame would have got then
  std::optional<Outlook> outlook;
  std::string stand_in_policy;  // if one stood in for the daemon's own
};

// Traces are bulky, so a history keeps them for its last minute. Call this after adding a record.
void drop_old_traces(auto& records) {
  constexpr std::size_t kept = 60;
  if (records.size() <= kept) return;
  records[records.size() - kept - 1].frames.traces = std::vector<FrameTrace>();
}

// Turns samples into the conditions that a policy plans from. It has no clock and no lock of its
// own: callers give the time, and take turns.
class Governor {
 public:
  Governor(std::unique_ptr<Policy> policy, CriticalSources sources);

  // A frame that has begun ends under the policy that planned it.
  void set_policy(std::unique_ptr<Policy> policy);

  // Call these two once a second. A record takes the frames that ended since the last one.
  void observe(Seconds now, const thermal::Reading& reading);
  Record take_record(const Job& job);

  // What a frame that began now would meet, and get.
  Conditions conditions(Seconds now) const;
  Plan preview(const Job& job, Seconds now) const;
  std::optional<Outlook> outlook() const { return policy_->outlook(); }

  // A frame that the plan skips has no end.
  Plan begin_frame(const Job& job, Seconds now, Seconds waited = {});
  void end_frame(const Job& job, const FrameOutcome& outcome, Seconds now);
  void end_stream(std::uint64_t stream);
  // Whether the policy that planned the stream's latest frame is still in force.
  bool plan_stands(std::uint64_t stream) const;
  // Their deadlines passed before they could begin.
  void drop_frames(int count) { tally_.late += count; }

  // The last sample is too old to believe: a driver has hung the thread that takes them.
  bool stale(Seconds now) const;
  bool worked_since_sample() const { return last_work_ >= sampled_at_; }

 private:
  std::shared_ptr<Policy> policy_;
  // By stream. Its latest frame's plan points into it.
  std::map<std::uint64_t, std::shared_ptr<Policy>> frame_policies_;
  CriticalSources sources_;
  thermal::Slope slope_;
  Conditions sampled_;  // its critical temperature is that of the latest spell of work
  Seconds sampled_at_{};
  std::optional<Seconds> last_work_;
  FrameTally tally_;
};

}  // namespace ebbscale::governor
