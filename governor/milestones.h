// Steers one frame to its deadline. The kernels are cut into spans of about a preset time; at the
// end of each, the GPU's progress is set against a cumulative target, and the clock is corrected.
//
// The caller keeps one span queued behind the one that it waits for, so the GPU never idles. A new
// clock therefore acts at once, but a nearer exit can only follow that queued span.
#pragma once

#include <cstddef>
#include <vector>

#include "governor/frame.h"

namespace ebbscale::governor {

// The kernels of the planned exit.
struct Route {
  std::vector<double> costs;  // of each kernel, in any unit
  // For each nearer exit, from exit 1: how many of the first kernels are its own too.
  std::vector<std::size_t> shared;
};

// By the layers' multiply-adds.
Route route_of(const Job& job, int exit);

class Milestones {
 public:
  // A plan with no pace has no milestones. The plan must outlive this.
  Milestones(const Plan& plan, Route route);

  std::optional<double> gpu_mhz() const { return gpu_mhz_; }
  int exit() const { return exit_; }

  bool more() const { return passed_.size() + 1 < ends_.size() && exit_ == plan_.exit; }
  // The kernels that lie before the next milestone, and those to have issued before waiting for it.
  std::size_t next() const { return ends_[passed_.size()]; }
  std::size_t issued() const { return ends_[passed_.size() + 1]; }
  // The GPU has reached the next milestone. The clock may change, or the exit, which ends them.
  void pass(Seconds elapsed, Seconds kernel_time);

  // Notes the exit, the clocks and the milestones.
  void report(FrameOutcome& outcome) const;

 private:
  double share_at(std::size_t span) const { return span == 0 ? 0 : shares_[ends_[span - 1]]; }
  void cut(Seconds expected);
  double slowdown() const;
  std::optional<double> clock_for(Seconds work, Seconds time) const;
  bool safe(std::optional<double> mhz, Seconds work, Seconds time) const;
  int exit_for(double slowdown, Seconds time) const;

  const Plan& plan_;
  std::vector<std::size_t> shared_;
  std::vector<double> shares_;     // of the work, done after each number of kernels
  std::vector<std::size_t> ends_;  // of the spans, in kernels
  std::optional<double> first_mhz_;
  std::optional<double> gpu_mhz_;
  int exit_;
  Seconds done_at_top_{};  // what the spans so far would have taken at the top clock
  std::vector<Milestone> passed_;
};

}  // namespace ebbscale::governor
