// Each frame of one stream: the best exit that fits its share of the budget and its deadline, with
// the clock and the rate that go with it.
#pragma once

#include <optional>

#include "governor/frame.h"
#include "governor/planner/frame_times.h"
#include "governor/planner/heat_budget.h"

namespace ebbscale::governor {

// What a frame adds to the load, in seconds of the GPU at its top clock.
double load_seconds(const FrameOutcome& outcome, const Clocks& clocks);

class StreamPlanner {
 public:
  // What a frame has to work with.
  struct Means {
    Budget budget;
    Clocks clocks;
    Seconds milestone_interval{};
    bool cautious = false;  // nothing is known of the heat, so exit 1
    bool shared = false;    // other streams are running
  };

  explicit StreamPlanner(Job job) : job_(std::move(job)), times_(job_) {}

  // The plan's reason says only what decided the exit.
  Plan begin_frame(const Means& means, Seconds now, Seconds waited);
  void end_frame(const FrameOutcome& outcome, const Clocks& clocks);
  // Once a sample, with the time since the last.
  void tick(Seconds step);

  const Job& job() const { return job_; }
  double load() const { return planned_load_ * correction(); }
  Seconds last_start() const { return last_start_; }
  bool active(Seconds now) const;

 private:
  Seconds time_allowed() const;
  int deepest_in_time(const Clocks& clocks) const;
  double speed_for(int exit, Seconds period, const Clocks& clocks) const;
  double load_of(int exit, Seconds period, const Clocks& clocks) const;
  double correction() const;
  void choose_exit(int deepest, Seconds period, const Means& means, Seconds now);
  void shed(Plan& plan, Seconds period, const Means& means);
  void set_pace(Plan& plan, const Means& means, Seconds waited) const;

  Job job_;
  FrameTimes times_;
  int exit_ = 0;
  Seconds last_start_{};
  Seconds last_change_{};
  Seconds period_{};
  double change_credit_ = 2;  // exit changes are visible, so they are rationed
  double frame_credit_ = 0;   // spreads skipped frames evenly
  Seconds usual_wait_{};      // behind other streams
  double reserve_ = 0;        // the share of the deadline that late frames have shown to be needed

  // Fading sums, to correct the planned load by the real one.
  double planned_load_ = 0;
  double planned_sum_ = 0;
  double used_sum_ = 0;
  double used_since_tick_ = 0;
};

}  // namespace ebbscale::governor
