// One frame on the device, done in steps of a few milliseconds, between which it can be paused. Its
// launches are profiled as they run, so that no frame waits for a profiling run. At each milestone
// the clock or the exit is corrected.
#pragma once

#include <map>
#include <optional>

#include "daemon/engine/launch_feed.h"
#include "daemon/heat/heat.h"
#include "daemon/launch/launcher.h"
#include "governor/milestones.h"

namespace ebbscale::daemon {

// What the frames of all streams work with.
struct Workshop {
  Launcher& launcher;
  Heat& heat;
  int compute_units;
  KernelSpeeds speeds;
};

class RunningFrame {
 public:
  // The flush plan is that of the plan's exit.
  RunningFrame(StreamId stream, kernels::Session& session, const kernels::Slot& slot,
               governor::Plan plan, Instant started, governor::FlushPlan& flush_plan,
               Workshop& workshop);
  RunningFrame(const RunningFrame&) = delete;
  RunningFrame& operator=(const RunningFrame&) = delete;
  ~RunningFrame() { workshop_.launcher.tables().frame_ends(); }

  // The last step gives the result, whose outcome has no times from before the frame's start.
  std::optional<FrameResult> step();
  // Leaves the device idle until the next step.
  void pause();

 private:
  governor::Route route() const;
  void set_clock();
  void resume();
  bool launch_more();
  void wait();
  bool download_more();
  void profile();
  std::vector<FlushBatch> batches() const;
  FrameResult finish();

  StreamId stream_;
  const kernels::Session& session_;
  governor::Plan plan_;
  Instant started_;
  governor::FlushPlan& flush_plan_;
  Workshop& workshop_;
  kernels::FramePass pass_;
  LaunchFeed feed_;
  double gpu_mhz_;  // at the start; 1 if it is not known
  governor::Milestones milestones_;

  std::map<std::size_t, double> clocks_mhz_;  // by the first launch at each
  std::optional<double> shown_mhz_;
  std::optional<Instant> paused_at_;
  governor::Seconds paused_{}, paused_among_kernels_{};
};

}  // namespace ebbscale::daemon
