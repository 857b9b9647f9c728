#include "governor/planner/clock_response.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace ebbscale::governor {
namespace {

constexpr int fewest_switched_frames = 24;
constexpr double error_memory = 256;    // frames
constexpr double largest_error = 0.01;  // a hiccup counts for no more

constexpr int fewest_short_frames = 8;
constexpr Seconds believed_for{60};

}  // namespace

void ClockResponse::add(const FrameOutcome& outcome, const Clocks& clocks, Seconds now) {
  if (outcome.gpu_mhz) {
    if (last_mhz_) compare_delays(outcome, clocks);
    watch_shown_clock(outcome, now);
  }
  last_mhz_ = outcome.milestones.empty() ? outcome.gpu_mhz : outcome.milestones.back().gpu_mhz;
}

// If each clock takes effect after the right delay, the work done by each milestone comes out in
// the planned proportions.
void ClockResponse::compare_delays(const FrameOutcome& outcome, const Clocks& clocks) {
  const auto& milestones = outcome.milestones;
  const auto switches = [&](const Milestone& at) { return at.gpu_mhz != last_mhz_; };
  if (milestones.size() < 2 || std::ranges::none_of(milestones, switches)) return;
  ++switched_frames_;

  for (std::size_t index = 0; index < delays_ms.size(); ++index) {
    const auto work_by = [&](const Milestone& end) {
      double speed = clocks.speed(last_mhz_), work = speed * end.kernel_time.count();
      const auto ask = [&](std::optional<double> mhz, Seconds at) {
        const double since = (end.kernel_time - at).count() - delays_ms[index] / 1000;
        work += (clocks.speed(mhz) - speed) * std::clamp(since, 0.0, end.kernel_time.count());
        speed = clocks.speed(mhz);
      };
      ask(outcome.gpu_mhz, end.kernel_time - end.elapsed);
      for (const Milestone& at : milestones) ask(at.gpu_mhz, at.kernel_time);
      return work;
    };
    const double whole = work_by(milestones.back()) / milestones.back().done;
    double error = 0, off_before = 0;
    for (const Milestone& at : milestones) {
      const double off = work_by(at) / whole - at.done;
      error += std::pow(off - off_before, 2);
      off_before = off;
    }
    errors_[index] += std::min(largest_error, error) - errors_[index] / error_memory;
  }
}

Seconds ClockResponse::switch_time() const {
  if (switched_frames_ < fewest_switched_frames) return {};
  return Seconds(delays_ms[std::ranges::min_element(errors_) - errors_.begin()] / 1000);
}

void ClockResponse::watch_shown_clock(const FrameOutcome& outcome, Seconds now) {
  if (!outcome.shown_mhz) return;
  const double shown_mhz = *outcome.shown_mhz;
  if (shown_mhz > reached_mhz_) reached_until_ = {};
  // Drivers round their clocks. And one that was raised within the frame may be on its way.
  const auto above = [&](std::optional<double> mhz) { return mhz > shown_mhz + 1; };
  const bool fell_short =
      above(outcome.gpu_mhz) && std::ranges::all_of(outcome.milestones, above, &Milestone::gpu_mhz);
  if (!fell_short) {
    short_frames_ = 0;
    return;
  }
  if (std::exchange(reached_mhz_, shown_mhz) != shown_mhz) {
    short_frames_ = 0;
    reached_until_ = {};
  }
  if (++short_frames_ >= fewest_short_frames) reached_until_ = now + believed_for;
}

double ClockResponse::reached_mhz(Seconds now) const {
  return now < reached_until_ ? reached_mhz_ : std::numeric_limits<double>::infinity();
}

}  // namespace ebbscale::governor
