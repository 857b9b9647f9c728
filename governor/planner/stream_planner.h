// Each frame of one stream: the best exit that fits its share of the budget and its deadline, with
// the clock and the rate that go with it.
#pragma once

#include <optional>

#include "governor/frame.h"
#include "governor/planner/exit_ration.h"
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
    Seconds switch_time{};  // of the clock
    Seconds milestone_interval{};
    bool cautious = false;  // nothing is known of the heat, so exit 1
    bool shared = false;    // other streams are running
  };

  explicit StreamPlanner(Job job) : job_(std::move(job)), times_(job_) {}

  // A player opens a stream for each seek, and its viewer waits for the first frame. So if the work
  // is the same as the earlier stream's, that frame is planned by its times.
  void follow(const StreamPlanner& earlier);

  // The plan's reason says only what decided the exit.
  Plan begin_frame(const Means& means, Seconds now, Seconds waited);
  void end_frame(const FrameOutcome& outcome, const Clocks& clocks);
  // Once a sample, with the time since the last.
  void tick(Seconds step);

  const Job& job() const { return job_; }
  double load() const { return planned_load_ * correction(); }
  Seconds next_start() const { return last_start_ + period_; }
  bool active(Seconds now) const;

 private:
  Seconds time_allowed() const;
  int deepest_in_time(const Clocks& clocks, Seconds wait) const;
  bool steers(const Means& means) const;
  double speed_for(int exit, Seconds period, const Means& means) const;
  double load_at(int exit, double speed, Seconds period) const;
  double load_of(int exit, Seconds period, const Means& means) const;
  double correction() const;
  int deepest_within(double budget, int deepest, const Means& means) const;
  void choose_exit(int deepest, const Means& means, Seconds now);
  Cause cause_of_exit(int deepest, const Means& means) const;
  bool too_slow(const Clocks& clocks) const;
  double affordable_speed(const Means& means) const;
  void skip_for_heat(Plan& plan, double speed, Seconds since_last, const Means& means);
  void slow_for_heat(Plan& plan, const Means& means);
  void set_pace(Plan& plan, const Means& means, Seconds waited) const;

  Job job_;
  FrameTimes times_;
  int exit_ = 0;
  ExitRation ration_;
  int dipped_frames_ = 0;                // in a row, that ended at a nearer exit
  std::optional<Seconds> rising_since_;  // while the clock goes up ahead of the exit
  Seconds last_start_{};
  Seconds period_{};
  double load_credit_ = 0;                      // in seconds; it spreads skipped frames evenly
  double shed_load_ = 0, usual_shed_load_ = 0;  // by skipping
  Seconds usual_wait_{};                        // behind other streams
  double reserve_ = 0;  // the share of the deadline that late frames have shown to be needed

  // Fading sums, to correct the planned load by the real one.
  double planned_load_ = 0;
  double planned_sum_ = 0;
  double used_sum_ = 0;
  double used_since_tick_ = 0;
};

}  // namespace ebbscale::governor
