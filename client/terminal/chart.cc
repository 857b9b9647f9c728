#include "client/terminal/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace ebbscale::client {
namespace {

constexpr int label_columns = 9;
constexpr int value_columns = 6;
constexpr int unit_columns = 4;
constexpr int left_columns = label_columns + value_columns + 1 + unit_columns + 1;

// Room for the ends of the scale, to the right.
int scale_columns(int columns) { return columns >= 60 ? 15 : 0; }

// The lowest bar still shows, and the highest leaves a gap below the chart above.
const char* block(double fraction, int row, int rows) {
  constexpr std::array blocks{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const int gap = rows == 1 ? 1 : 3;
  const long eighths = 1 + std::lround(std::clamp(fraction, 0.0, 1.0) * (8 * rows - 1 - gap));
  return blocks[std::clamp(eighths - 8 * (rows - 1 - row), 0L, 8L)];
}

}  // namespace

int chart_points(int columns) {
  return std::max(columns - left_columns - scale_columns(columns), 0);
}

std::vector<Line> draw_chart(const Chart& chart, int columns, int rows) {
  double low = chart.floor.value_or(INFINITY);
  double high = -INFINITY;
  for (const Chart::Point& point : chart.points) {
    if (!point.value) continue;
    low = std::min(low, *point.value);
    high = std::max(high, *point.value);
  }
  // Without room above it, a steady reading would be a solid wall.
  const double room = chart.floor ? 1.25 : 1;
  const double span = high - low <= chart.least_span ? chart.least_span : room * (high - low);
  if (!chart.floor) low -= (span - (high - low)) / 2;
  const auto number = [&](double value) {
    // Adding zero turns -0.00 into 0.00.
    const double unit = std::pow(10, chart.decimals);
    return fmt::format("{:.{}f}", std::round(value * unit) / unit + 0.0, chart.decimals);
  };

  const int width = chart_points(columns);
  const int shown = std::min<int>(width, std::ssize(chart.points));
  std::vector<Line> lines(rows, Line{{std::string(left_columns, ' ')}});
  const std::optional<double> now = chart.points.back().value;
  lines.back() = {{fmt::format("{:<{}}", chart.label, label_columns)},
                  {fmt::format("{:>{}}", now ? number(*now) : "-", value_columns), Style::bold},
                  {fmt::format(" {:<{}} ", now ? chart.unit : "", unit_columns)}};
  for (int row = 0; row < rows; ++row) {
    Line& line = lines[row];
    line.push_back({std::string(width - shown, ' ')});
    for (auto point = chart.points.end() - shown; point != chart.points.end(); ++point) {
      const Style style = point->alarming ? Style::red : chart.style;
      if (line.back().style != style) line.push_back({"", style});
      line.back().text += point->value ? block((*point->value - low) / span, row, rows) : " ";
    }
  }
  if (scale_columns(columns) > 0 && std::isfinite(high)) {
    lines.back().push_back(
        {fmt::format(" {} to {}", number(low), number(low + span)), Style::faint});
  }
  return lines;
}

}  // namespace ebbscale::client
