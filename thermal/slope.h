#pragma once

#include <deque>
#include <optional>

#include "thermal/reading.h"

namespace ebbscale::thermal {

// The least-squares slope of a temperature over the most recent samples.
class Slope {
 public:
  explicit Slope(Seconds window) : window_(window) {}

  void set_window(Seconds window) { window_ = window; }
  // A missing reading starts the window afresh, since the next may come from another sensor.
  void add(Seconds time, std::optional<double> celsius);
  // cov(time, temperature) / var(time); empty until there are two samples.
  std::optional<double> c_per_s() const;
  // The fitted line's value at the last sample, of which there must be one.
  double latest_c() const;

 private:
  struct Point {
    Seconds time;
    double celsius;
  };
  Seconds window_;
  std::deque<Point> points_;
};

}  // namespace ebbscale::thermal
