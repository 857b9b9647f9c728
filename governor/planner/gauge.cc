#include "governor/planner/gauge.h"

#include <algorithm>
#include <cmath>

namespace ebbscale::governor {
namespace {

// A line through fewer samples has a slope that is mostly noise.
constexpr int fewest_for_slope = 5;
constexpr double longest_window = 2;  // of the usual
constexpr double noise_memory = 120;  // samples
// The first guess counts as much as one change of load by a tenth.
constexpr double guess_weight = 0.1;
constexpr double gain_range = 3;

}  // namespace

Gauge::Gauge(const Tuning& tuning)
    : tuning_(tuning),
      temperature_(tuning.window),
      work_(tuning.window),
      gain_(tuning.gain_c, guess_weight, gain_range) {}

void Gauge::add(Seconds now, std::optional<double> celsius, double load) {
  // The slope's noise falls as the window to the power 1.5.
  const Seconds window =
      tuning_.window *
      std::min(std::max(1.0, std::pow(noise_c() / tuning_.quiet_c, 1 / 1.5)), longest_window);
  temperature_.set_window(window);
  work_.set_window(window);
  temperature_.add(now, celsius);
  if (!celsius) {
    work_.add(now, std::nullopt);
    points_.clear();
    samples_ = 0;
    return;
  }
  const Seconds step = working() ? now - points_.back().time : Seconds(0);
  lagged_load_ += (load - lagged_load_) * (1 - std::exp(-step / tuning_.lag));
  work_done_ += lagged_load_ * step.count();
  work_.add(now, work_done_);

  Point point{now, *celsius, 0, lagged_load_};
  if (++samples_ >= fewest_for_slope && temperature_.c_per_s()) {
    point = {now, temperature_.latest_c(), *temperature_.c_per_s() * tuning_.horizon.count(),
             work_.c_per_s().value_or(lagged_load_)};
    noise_variance_ += (std::pow(*celsius - point.celsius, 2) - noise_variance_) /
                       std::min<double>(samples_, noise_memory);
  }
  points_.push_back(point);
  while (now - points_.front().time > window) points_.pop_front();
  if (samples_ > fewest_for_slope + std::ssize(points_)) learn_gain();
}

// Differences over one window leave out all that changes slowly.
void Gauge::learn_gain() {
  gain_.add(points_.back().load - points_.front().load,
            points_.back().rise_c - points_.front().rise_c);
}

double Gauge::noise_c() const { return std::sqrt(noise_variance_); }

}  // namespace ebbscale::governor
