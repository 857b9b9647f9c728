// Where one kind of frame (a model, an exit and a size) is flushed.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "governor/launch/launch_table.h"

namespace ebbscale::governor {

enum class LaunchMode { mean, sequence, dynamic, fixed };
inline constexpr std::array<std::string_view, 4> launch_mode_names{"mean", "sequence", "dynamic",
                                                                   "fixed"};

struct LaunchSettings {
  LaunchMode mode = LaunchMode::sequence;
  int fixed_count = 10;
};

class FlushPlan {
 public:
  explicit FlushPlan(LaunchSettings settings) : settings_(settings) {}

  // Before each frame. Without a table, or before the first frame has been profiled, the measured
  // modes flush only at the end. `gpu_mhz` is any constant if the clock is unknown.
  void prepare(const std::shared_ptr<const LaunchTable>& table, double gpu_mhz);

  // Whether to flush after kernel `index`, which took `generation_us` and makes `pending`
  // unflushed.
  bool flushes_after(int index, int pending, double generation_us) const;

  // After each frame: its kernels' times, at that clock.
  void learn(std::vector<KernelTime> kernels, double gpu_mhz);

  // Each kernel's median times over the last frames, scaled to a clock. Empty before any.
  std::vector<KernelTime> profile(double gpu_mhz) const;

 private:
  bool batches() const { return table_ && table_->driver_waits_for_flush(); }

  LaunchSettings settings_;
  std::deque<std::vector<KernelTime>> recent_;  // execution times as they would be at 1 MHz
  int frames_since_planning_ = 0;

  std::shared_ptr<const LaunchTable> table_;
  double planned_mhz_ = 0;
  std::vector<KernelTime> profile_;
  int mean_count_ = 0;
  std::vector<bool> ends_batch_;
};

}  // namespace ebbscale::governor
