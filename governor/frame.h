// What a policy decides for a frame, and what came of it.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "governor/job.h"
#include "governor/reason.h"

namespace ebbscale::governor {

// The clocks that a frame may run at. Times are taken to be inversely proportional to the clock.
struct Clocks {
  std::span<const double> mhz;  // slowest first, within the OS's limits; empty if none can be set
  double top_mhz = 0;           // whatever the limits
  // Only a cap is written, and the driver may stay under it.
  double reached_mhz = std::numeric_limits<double>::infinity();

  // A speed is a share of the top clock's.
  double speed(std::optional<double> clock) const {
    return clock ? std::min(*clock, reached_mhz) / top_mhz : 1;
  }
  std::optional<double> slowest() const { return at_least(0); }
  std::optional<double> fastest() const { return at_least(1); }
  // The slowest clock with that speed, or else the fastest.
  std::optional<double> at_least(double wanted) const {
    for (const double clock : mhz) {
      if (speed(clock) >= wanted || clock == mhz.back()) return clock;
    }
    return std::nullopt;
  }
  // With no other clock than at_least(wanted).
  Clocks held_at(double wanted) const {
    if (mhz.empty()) return *this;
    return {{std::ranges::find(mhz, at_least(wanted)), 1}, top_mhz, reached_mhz};
  }
};

// What the milestones of a frame with a deadline steer by.
struct Pace {
  Seconds allowed{};            // from the frame's start to its end
  Seconds reserve{};            // what the clock should aim to leave unused of that
  Seconds host_time{};          // before and after the kernels
  std::vector<Seconds> at_top;  // each exit's kernels, at the top clock
  bool measured = false;        // if not, those times are right only in proportion
  double spread = 0;            // their relative deviation from frame to frame
  Clocks clocks;
  bool may_leave = false;        // at a nearer exit
  Seconds milestone_interval{};  // 0 for no milestones
};

// How to run one frame.
struct Plan {
  int exit = 0;
  Reason reason;
  bool manages_heat = false;
  std::optional<double> gpu_mhz;  // empty leaves the clock alone
  bool skip = false;
  Seconds period{};          // the least time from this frame's start to the stream's next
  std::optional<Pace> pace;  // with one, Milestones refines the clock
};

struct Milestone {
  Seconds elapsed{};      // from the frame's start to the GPU's getting here
  Seconds kernel_time{};  // the part of that since the first kernel began
  double delay = 0;       // elapsed / target
  // From here on.
  std::optional<double> gpu_mhz;
  int exit = 0;
  double done = 0;  // the share of the planned exit's work that lies before it
};

struct FrameOutcome {
  int exit = 0;
  Seconds gpu_time{};
  Seconds total_time{};  // from its arrival
  bool late = false;
  Seconds waited{};                 // from its arrival to its start
  Seconds kernel_time{};            // from the first kernel's start to the last one's end
  Seconds host_time{};              // before and after that
  std::optional<double> gpu_mhz;    // at the start, if the plan set it
  std::optional<double> shown_mhz;  // by the driver, as the last kernel ended
  std::vector<Milestone> milestones;

  // The sum of `rate(clock)` over the kernels' time.
  double integral(auto rate) const {
    double sum = 0;
    Seconds from{};
    std::optional<double> clock = gpu_mhz;
    for (const Milestone& milestone : milestones) {
      sum += rate(clock) * (milestone.kernel_time - from).count();
      from = milestone.kernel_time;
      clock = milestone.gpu_mhz;
    }
    return sum + rate(clock) * (kernel_time - from).count();
  }
};

}  // namespace ebbscale::governor
