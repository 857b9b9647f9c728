// Runs one frame at a time: asks the governor for a plan, carries it out, and reports back.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "daemon/heat/heat.h"
#include "daemon/launch/launcher.h"
#include "daemon/models.h"
#include "kernels/frame_pass.h"

namespace ebbscale::daemon {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

inline Clock::duration ticks(governor::Seconds time) {
  return std::chrono::duration_cast<Clock::duration>(time);
}

struct StreamSpec {
  const Model* model = nullptr;
  kernels::FrameFormat format;
  governor::Job job;
};

struct WaitingFrame {
  std::shared_ptr<const std::string> pixels;
  Clock::time_point arrival;
  bool first;  // it is never skipped, since the client would have no picture to repeat
};

struct FrameResult {
  std::string error;   // if not empty, nothing else holds
  std::string pixels;  // none if the frame was skipped
  std::string reason;
  bool skipped = false;
  governor::FrameOutcome outcome;
  std::vector<FlushBatch> batches;
  Clock::time_point rest_until;  // the stream's next frame must wait for this
};

// What a frame could take on the slowest device that is worth using.
governor::Seconds slowest_time(const StreamSpec& spec);

class FrameRunner {
 public:
  FrameRunner(kernels::Lane lane, Launcher& launcher, Heat& heat)
      : lane_(std::move(lane)), launcher_(launcher), heat_(heat) {}

  FrameResult run(const StreamSpec& spec, const WaitingFrame& frame);
  // Whether the device can still run a frame of one pixel.
  bool works(const Model& model);

  bool holds_memory() const { return lane_.arena.activation_bytes() > 0; }
  void release_memory() { lane_.arena.release(); }

 private:
  kernels::Lane lane_;
  Launcher& launcher_;
  Heat& heat_;
};

}  // namespace ebbscale::daemon
