// Gives one frame's launches to the device, in the batches that the flush plan calls for, but never
// more than a few milliseconds of them at a time. A longer launch goes a few rows at a time.
//
// So a live frame, or another app's, waits only that long behind this one, and no batch comes near
// the 2 s after which Adreno's driver resets the GPU.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "daemon/engine/frames.h"
#include "daemon/engine/kernel_speeds.h"
#include "governor/launch/flush_plan.h"
#include "kernels/frames/frame_pass.h"

namespace ebbscale::daemon {

class LaunchFeed {
 public:
  // A launch, or some of its rows. There is one for each of the pass's events.
  struct Piece {
    std::size_t launch;
    int rows;
    double generation_us;
    governor::Seconds execution;  // once it has been retired
  };
  struct Flush {
    int pieces;
    Instant first_enqueue, done;
  };

  LaunchFeed(kernels::FramePass& pass, const kernels::Family& family,
             const governor::FlushPlan& flush_plan, KernelSpeeds& speeds, int compute_units)
      : pass_(pass),
        family_(family),
        flush_plan_(flush_plan),
        speeds_(speeds),
        compute_units_(std::max(compute_units, 1)) {}

  // Issues batches while there is room, until that many launches are. One ends there.
  void fill(std::size_t launches);
  bool idle() const { return queued_.empty(); }
  // Waits until there is room again, or that many launches are done, and returns when the last
  // batch that it waited for ended, on the device's clock. It must not be idle.
  std::chrono::nanoseconds wait(std::size_t launches);
  // For when the device is known to have done them all.
  void retire_all();

  // The launches that are known to be done.
  std::size_t done() const { return done_; }
  const std::vector<Piece>& pieces() const { return pieces_; }
  const std::vector<Flush>& flushes() const { return flushes_; }

 private:
  struct Batch {
    std::size_t pieces, launches;  // up to its end
    governor::Seconds expected;
  };

  governor::Seconds queued_time() const;
  void issue_batch(std::size_t launches);
  void retire(const Batch& batch);

  kernels::FramePass& pass_;
  const kernels::Family& family_;
  const governor::FlushPlan& flush_plan_;
  KernelSpeeds& speeds_;
  int compute_units_;
  std::vector<Piece> pieces_;
  std::vector<Flush> flushes_;
  std::deque<Batch> queued_;
  std::size_t retired_ = 0;  // pieces
  std::size_t done_ = 0;
};

}  // namespace ebbscale::daemon
