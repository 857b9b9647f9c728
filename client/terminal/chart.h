// One reading over time, as a number and a sparkline.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/terminal/screen.h"

namespace ebbscale::client {

struct Chart {
  struct Point {
    std::optional<double> value;
    bool alarming = false;
  };

  std::string label;
  std::string unit;
  int decimals = 0;
  Style style = Style::plain;
  // The scale runs from `floor`, or else the lowest value, to about the highest. It covers at least
  // `least_span`, so that noise does not look like change.
  std::optional<double> floor;
  double least_span = 1;
  std::vector<Point> points;  // oldest first
};

// How many points a chart shows in a terminal of this width.
int chart_points(int columns);

std::vector<Line> draw_chart(const Chart& chart, int columns, int rows);

}  // namespace ebbscale::client
