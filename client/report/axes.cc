#include "client/report/axes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ebbscale::client {
namespace {

// The least of 1, 2 or 5 times a power of ten that is no smaller than `least`.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

}  // namespace

Axis value_axis(double low, double high, double least_step) {
  const double step = round_step(std::max((high - low) / 5, least_step));
  const double first = std::floor(low / step + 1e-6);
  return {first * step, std::max(std::ceil(high / step - 1e-6), first + 1) * step, step};
}

TimeAxis::TimeAxis(double span_s) {
  if (span_s > 5 * 3600) {
    unit_s_ = 3600;
    unit_ = " h";
  } else if (span_s >= 180) {
    unit_s_ = 60;
    unit_ = " min";
  }
  constexpr double most_steps = 6.5;
  axis_ = {0, std::max(span_s, 1.0),
           unit_s_ * round_step(std::max(span_s / unit_s_ / most_steps, 1.0))};
}

int TimeAxis::x(double time_s) const {
  return static_cast<int>(std::lround(path_side * axis_.share(time_s)));
}

std::string TimeAxis::grid(int height) const {
  std::string svg;
  for (int i = 0; i <= axis_.steps(); ++i) {
    svg += fmt::format(R"(<line x1="{0:.2f}%" x2="{0:.2f}%" y2="{1}"/>)"
                       R"(<text x="{0:.2f}%" y="{1}" dy="17" text-anchor="middle">{2:g}{3}</text>)",
                       100 * axis_.share(axis_.tick(i)), height, axis_.tick(i) / unit_s_,
                       i == 0 ? unit_ : "");
  }
  return svg;
}

}  // namespace ebbscale::client
