// What the engine's thread keeps for one video between its frames: the session, with its history,
// and what has been learnt of its launches. No other thread makes, uses or destroys one.
#pragma once

#include <map>
#include <optional>

#include "daemon/engine/frames.h"
#include "daemon/heat/heat.h"
#include "daemon/launch/launcher.h"
#include "kernels/frames/session.h"

namespace ebbscale::daemon {

class Stream {
 public:
  // It takes the device's memory with its first frame, so that a lack of it fails that frame.
  Stream(StreamSpec spec, kernels::Lane& lane, Launcher& launcher, Heat& heat)
      : spec_(std::move(spec)), lane_(lane), launcher_(launcher), heat_(heat) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { heat_.end_stream(spec_.job.stream); }

  // Asks the governor for a plan, carries it out, and reports back.
  FrameResult run(const WaitingFrame& waiting);

 private:
  void compute(const Frame& frame, const governor::Plan& plan, Instant started,
               FrameResult& result);

  StreamSpec spec_;
  kernels::Lane& lane_;
  Launcher& launcher_;
  Heat& heat_;
  std::optional<kernels::Session> session_;
  std::map<int, governor::FlushPlan> flush_plans_;  // by exit
};

}  // namespace ebbscale::daemon
