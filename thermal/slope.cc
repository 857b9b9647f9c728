#include "thermal/slope.h"

namespace ebbscale::thermal {

void Slope::add(Seconds time, std::optional<double> celsius) {
  if (!celsius) {
    points_.clear();
    return;
  }
  points_.push_back({time, *celsius});
  // Half a sampling period of slack, so that a late wake-up does not change the number of points.
  const Seconds oldest = time - window_ + Seconds(0.5);
  while (points_.front().time < oldest) points_.pop_front();
}

std::optional<double> Slope::c_per_s() const {
  Seconds total{};
  for (const Point& point : points_) total += point.time;
  double covariance = 0;
  double variance = 0;
  for (const Point& point : points_) {
    const double offset_s = (point.time - total / points_.size()).count();
    // Any origin gives the same covariance. This one gives exactly 0 for a steady temperature.
    covariance += offset_s * (point.celsius - points_.front().celsius);
    variance += offset_s * offset_s;
  }
  if (variance == 0) return std::nullopt;
  return covariance / variance;
}

double Slope::latest_c() const {
  const double slope = c_per_s().value_or(0);
  double sum = 0;
  for (const Point& point : points_) {
    sum += point.celsius + slope * (points_.back().time - point.time).count();
  }
  return sum / static_cast<double>(points_.size());
}

}  // namespace ebbscale::thermal
