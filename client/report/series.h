// A run thinned to what a plot can show, so that a page's size does not grow with a run's length.
// Times count from the run's first sample, and `span_s` is the width of the plot.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "proto/ebbscale.pb.h"

namespace ebbscale::client {

// Of the samples in one column.
struct Point {
  double time_s, low, mean, high;
};
// Stretches of points, with a gap between each and the next.
using Series = std::vector<std::vector<Point>>;
using Reader = std::optional<double> (*)(const v1::Sample&);

Series series_of(const v1::History& history, Reader read, double span_s);
// From and to. Spells that are less than a column apart are joined.
std::vector<std::pair<double, double>> throttled_spells(const v1::History& history, double span_s);

}  // namespace ebbscale::client
