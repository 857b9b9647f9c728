#include "client/report/series.h"

#include <algorithm>
#include <cmath>

namespace ebbscale::client {
namespace {

constexpr double columns = 450;
// A line is drawn on across a gap no longer than this, or than two columns.
constexpr double bridged_s = 5;

}  // namespace

Series series_of(const v1::History& history, Reader read, double span_s) {
  const double column_s = span_s / columns;
  Series series;
  double last_s = -INFINITY;
  int count = 0;
  for (const v1::Sample& sample : history.samples()) {
    const std::optional<double> value = read(sample);
    if (!value) continue;
    const double time_s = sample.time_s() - history.samples(0).time_s();
    if (time_s - last_s > std::max(bridged_s, 2 * column_s)) series.emplace_back();
    if (std::floor(time_s / column_s) != std::floor(last_s / column_s)) {
      series.back().push_back({time_s, *value, *value, *value});
      count = 0;
    }
    Point& point = series.back().back();
    ++count;
    point = {point.time_s + (time_s - point.time_s) / count, std::min(point.low, *value),
             point.mean + (*value - point.mean) / count, std::max(point.high, *value)};
    last_s = time_s;
  }
  return series;
}

std::vector<std::pair<double, double>> throttled_spells(const v1::History& history, double span_s) {
  std::vector<std::pair<double, double>> spells;
  double before_s = 0;
  for (const v1::Sample& sample : history.samples()) {
    const double time_s = sample.time_s() - history.samples(0).time_s();
    if (sample.throttled()) {
      if (spells.empty() || before_s - spells.back().second > span_s / columns) {
        spells.emplace_back(before_s, time_s);
      }
      spells.back().second = time_s;
    }
    before_s = time_s;
  }
  return spells;
}

}  // namespace ebbscale::client
