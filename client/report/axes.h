// Axes with ticks at round numbers.
#pragma once

#include <string>

namespace ebbscale::client {

// Paths are drawn in a square of this side, which is stretched over the plot.
inline constexpr int path_side = 2000;

struct Axis {
  double low, high, step;

  int steps() const { return static_cast<int>((high - low) / step + 1e-6); }
  double tick(int index) const { return low + index * step; }
  double share(double value) const { return (value - low) / (high - low); }
};

// It begins and ends on a tick.
Axis value_axis(double low, double high, double least_step);

// Takes seconds, and shows them in the unit that suits its span.
class TimeAxis {
 public:
  explicit TimeAxis(double span_s);

  double span_s() const { return axis_.high; }
  int x(double time_s) const;
  // The lines and labels, as SVG, for a plot of this height.
  std::string grid(int height) const;

 private:
  Axis axis_{};
  int unit_s_ = 1;
  const char* unit_ = " s";
};

}  // namespace ebbscale::client
