#include "governor/planner/frame_times.h"

#include <algorithm>
#include <cmath>

namespace ebbscale::governor {
namespace {

constexpr double guessed_macs_per_s = 1e11;
constexpr double guessed_spread = 0.04;
constexpr double least_spread = 0.01;
constexpr double most_spread = 0.12;

// Caches are cold and drivers still compile, so of the first frames the fastest is believed.
constexpr int warm_up_frames = 3;
constexpr int mean_memory = 32;  // frames
constexpr int spread_memory = 256;
constexpr int spread_guess_weight = 8;
constexpr int settling_frames = 8;
constexpr double outlier_deviations = 3;
constexpr int outliers_for_a_change = 3;

}  // namespace

FrameTimes::FrameTimes(const Job& job)
    : frames_at_(job.exits.size()), variance_(guessed_spread * guessed_spread) {
  const auto pixels = static_cast<double>(std::max<std::int64_t>(job.pixels, 1));
  for (const ExitProfile& exit : job.exits) {
    at_top_.emplace_back(std::max(exit.macs_per_pixel, 1.0) * pixels / guessed_macs_per_s);
  }
}

void FrameTimes::inherit(const FrameTimes& earlier) {
  at_top_ = earlier.at_top_;
  host_time_ = earlier.host_time_;
  inherited_ = earlier.known();
}

void FrameTimes::add(int exit, Seconds at_top, Seconds host_time) {
  const double ratio = std::max(at_top, Seconds(1e-9)) / at_top_[exit - 1];
  frames_in_a_row_ = exit == last_exit_ ? frames_in_a_row_ + 1 : 1;
  if (exit != last_exit_) came_down_ = exit < last_exit_;
  last_exit_ = exit;
  const int visits = ++frames_at_[exit - 1];
  if (++frames_ <= warm_up_frames) {
    if (frames_ == 1 || ratio < 1) scale(exit, ratio, false);
    host_time_ = frames_ == 1 ? host_time : std::min(host_time_, host_time);
    return;
  }
  host_time_ += (std::min(host_time, 2 * host_time_ + Seconds(1e-3)) - host_time_) / mean_memory;

  // One slow frame is a hiccup, and counts for little. Several are a change, and count in full.
  const double bound = outlier_deviations * spread();
  const double surprise = std::clamp(ratio - 1, -bound, bound);
  const int side = (ratio - 1 > bound) - (ratio - 1 < -bound);
  outliers_ = side * outliers_ > 0 ? outliers_ + side : side;
  // What an exit shows just after a change to it is its own cost; later, it is the device's speed.
  const bool settling = frames_in_a_row_ <= settling_frames && frames_ > frames_in_a_row_;
  if (std::abs(outliers_) == outliers_for_a_change) {
    outliers_ = 0;
    // Deeper exits use the device better, so a surprise the other way is the device's. Put down to
    // this exit, it would leave a deeper one looking slow for good, and never tried again.
    scale(exit, ratio, settling && came_down_ == (ratio > 1));
  } else {
    scale(exit, 1 + surprise / std::min(visits + 1, mean_memory), settling);
  }
  variance_ +=
      (surprise * surprise - variance_) / std::min(frames_ + spread_guess_weight, spread_memory);
}

// Exits that have not run yet always follow the one that has.
void FrameTimes::scale(int exit, double factor, bool alone) {
  for (int other = 1; other <= std::ssize(at_top_); ++other) {
    if (!alone || other == exit || frames_at_[other - 1] == 0) at_top_[other - 1] *= factor;
  }
}

double FrameTimes::spread() const {
  return std::clamp(std::sqrt(variance_), least_spread, most_spread);
}

}  // namespace ebbscale::governor
