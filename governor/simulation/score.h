// How a simulated run is judged.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "governor/job.h"
#include "thermal/simulated/simulated_phone.h"

namespace ebbscale::governor {

// A mean over no frames is empty.
struct Summary {
  std::int64_t frames = 0;   // computed, late ones too
  double late_fraction = 0;  // late or dropped, of all frames due
  thermal::SimulatedPhone::Truth phone;
  std::optional<double> mean_exit;
  std::optional<double> mean_psnr_db;  // over all frames due, as proto::Delivery scores them
  double exit_switches_per_min = 0;
  std::optional<double> mj_per_frame;
  std::optional<double> gpu_ms_unthrottled;
  std::optional<double> gpu_ms_throttled;
};

class Score {
 public:
  explicit Score(Job job);

  void add(int exit, bool late, const thermal::SimulatedPhone::FrameCost& cost);
  // A paced frame that fell due within `elapsed` and was never added counts as dropped.
  Summary summary(thermal::Seconds elapsed, const thermal::SimulatedPhone::Truth& truth) const;

 private:
  struct Mean {
    double sum = 0;
    std::int64_t count = 0;

    void add(double value) {
      sum += value;
      ++count;
    }
    std::optional<double> value() const {
      return count > 0 ? std::optional(sum / static_cast<double>(count)) : std::nullopt;
    }
  };

  Job job_;
  std::vector<std::int64_t> on_time_by_exit_;
  Mean exit_;
  Mean millijoules_;
  Mean gpu_ms_unthrottled_;
  Mean gpu_ms_throttled_;
  int last_exit_ = 0;
  std::int64_t switches_ = 0;
};

}  // namespace ebbscale::governor
