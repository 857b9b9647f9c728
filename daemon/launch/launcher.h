// Issues each frame's kernels in the batches that the launch table calls for, and profiles them
// as they run, so that no frame waits for a profiling run.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "daemon/launch/table_source.h"
#include "governor/launch/flush_plan.h"
#include "kernels/frame_pass.h"

namespace ebbscale::daemon {

struct LaunchReport {
  governor::LaunchMode mode{};
  bool has_table = false;
  // Of the last frame.
  std::vector<int> issue_counts;
  std::optional<double> overhead_us;
};

// The kernels between two flushes. Times are from the frame's start.
struct FlushBatch {
  int kernels = 0;
  std::chrono::duration<double> enqueue, flushed, gpu_start, gpu_end;
};

class Launcher {
 public:
  Launcher(governor::LaunchSettings settings, kernels::ProgramCache& programs, TableFile file)
      : settings_(settings), tables_(programs, std::move(file)) {}

  // From any thread.
  LaunchReport report() const;

  // One frame, on the engine's thread.
  class Frame {
   public:
    // Uploads the frame. `gpu_mhz` is the clock that it will run at, if that is known.
    Frame(Launcher& launcher, kernels::Lane& lane, const kernels::Network& network, int exit,
          const kernels::FrameFormat& format, std::span<const std::uint8_t> pixels,
          std::optional<double> gpu_mhz);
    Frame(const Frame&) = delete;
    Frame& operator=(const Frame&) = delete;
    ~Frame() { launcher_.tables_.frame_ends(); }

    const kernels::FramePass& pass() const { return pass_; }
    // Issues the next `count` kernels by the plan, and ends with a flush.
    void issue(std::size_t count);
    void issue_up_to(std::size_t kernels) { issue(kernels - times_.size()); }
    // Each kernel's usual times. Empty until a frame of this kind has run to this exit.
    std::vector<governor::KernelTime> profile() const { return plan_.profile(gpu_mhz_); }
    // The clock has changed, for this kernel and those after it.
    void note_clock(std::size_t kernel, double gpu_mhz) { clocks_mhz_[kernel] = gpu_mhz; }
    // Goes on to a nearer exit, which the kernels issued so far must lead to as well.
    void leave_at(int exit);
    // Issues the rest, waits, downloads, and learns from the kernels' times.
    void finish(std::span<std::uint8_t> picture);
    // Once it is finished.
    std::vector<FlushBatch> batches(std::chrono::steady_clock::time_point started) const;

   private:
    struct Flush {
      int kernels;
      std::chrono::steady_clock::time_point first_enqueue, done;
    };

    Launcher& launcher_;
    kernels::FramePass pass_;
    governor::FlushPlan& plan_;
    double gpu_mhz_;
    std::map<std::size_t, double> clocks_mhz_;  // by the first kernel at each
    bool left_early_ = false;
    std::vector<governor::KernelTime> times_;
    std::vector<Flush> flushes_;
  };

 private:
  using Kind = std::tuple<const kernels::Network*, int, int, int, kernels::Layout, int>;

  governor::FlushPlan& plan_for(const Kind& kind);

  governor::LaunchSettings settings_;
  TableSource tables_;
  std::map<Kind, governor::FlushPlan> plans_;
  mutable std::mutex mutex_;
  std::vector<int> last_issue_counts_;
  std::optional<double> last_overhead_us_;
};

}  // namespace ebbscale::daemon
