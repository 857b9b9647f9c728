// One frame on the device. Its launches go out in the batches that the flush plan calls for, and
// are profiled as they run, so that no frame waits for a profiling run. At each milestone the clock
// or the exit is corrected.
#pragma once

#include <map>
#include <span>

#include "daemon/engine/frames.h"
#include "daemon/heat/heat.h"
#include "daemon/launch/launcher.h"
#include "governor/milestones.h"
#include "kernels/frames/frame_pass.h"

namespace ebbscale::daemon {

class RunningFrame {
 public:
  // Uploads the frame. The flush plan is that of the plan's exit.
  RunningFrame(kernels::Session& session, std::span<const std::uint8_t> pixels,
               const governor::Plan& plan, governor::FlushPlan& flush_plan, Launcher& launcher,
               Heat& heat);
  RunningFrame(const RunningFrame&) = delete;
  RunningFrame& operator=(const RunningFrame&) = delete;
  ~RunningFrame() { launcher_.tables().frame_ends(); }

  // The outcome has no times of the queue.
  governor::FrameOutcome run(Instant started, std::span<std::uint8_t> picture);
  // Once it has run.
  std::vector<FlushBatch> batches(Instant started) const;

 private:
  struct Flush {
    int kernels;
    Instant first_enqueue, done;
  };

  governor::Route route() const;
  void set_clock(std::optional<double> gpu_mhz, std::size_t from_launch);
  void issue_up_to(std::size_t launches);
  void profile(bool reached_planned_exit);

  const kernels::Session& session_;
  const governor::Plan& plan_;
  governor::FlushPlan& flush_plan_;
  Launcher& launcher_;
  Heat& heat_;
  kernels::FramePass pass_;
  double gpu_mhz_;                            // at the start; 1 if it is not known
  std::map<std::size_t, double> clocks_mhz_;  // by the first launch at each
  std::vector<governor::KernelTime> times_;
  std::vector<Flush> flushes_;
};

}  // namespace ebbscale::daemon
