// What the engine's thread keeps for one video between its frames: the session, with its history,
// and what has been learnt of its launches. No other thread makes, uses or destroys one.
#pragma once

#include <exception>
#include <map>
#include <optional>

#include "daemon/engine/running_frame.h"

namespace ebbscale::daemon {

class Stream {
 public:
  // It takes the device's memory with its first frame, so that a lack of it fails that frame.
  Stream(StreamSpec spec, kernels::Lane& lane, Workshop& workshop)
      : spec_(std::move(spec)), lane_(lane), workshop_(workshop) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { workshop_.heat.end_stream(spec_.job.stream); }

  // Works on a frame for a few milliseconds. Call it with the same one until it gives a result.
  // The first step asks the governor for a plan, and the last reports back.
  std::optional<FrameResult> step(const WaitingFrame& waiting);
  // Leaves the device idle until the next step.
  void pause();

 private:
  // A result if the frame is skipped.
  std::optional<FrameResult> begin(const WaitingFrame& waiting);
  void end(FrameResult& result);

  StreamSpec spec_;
  kernels::Lane& lane_;
  Workshop& workshop_;
  std::optional<kernels::Session> session_;
  std::map<int, governor::FlushPlan> flush_plans_;  // by exit

  governor::Seconds waited_{};
  std::optional<RunningFrame> running_;
  std::exception_ptr failed_pause_;  // for the next step to report
};

}  // namespace ebbscale::daemon
