#include "client/report/plots.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "client/report/axes.h"
#include "client/report/series.h"

namespace ebbscale::client {

// The colours are Okabe and Ito's, which the colour-blind can tell apart.
const char* const plot_style = R"(
:root{--ink:#1b1f24;--soft:#57606a;--rule:#dde1e6;--paper:#fff}
.c0{--run:#d55e00}.c1{--run:#0072b2}.c2{--run:#009e73}.c3{--run:#cc79a7}
.c4{--run:#e69f00}.c5{--run:#56b4e9}.c6{--run:#7b5cc4}.c7{--run:#777}.c8{--run:#8c6d31}
@media screen and (prefers-color-scheme:dark){
:root{--ink:#e6e9ed;--soft:#9da7b3;--rule:#30363d;--paper:#0d1117}
.c0{--run:#f58536}.c1{--run:#4aa3e8}.c2{--run:#2fc197}}
svg{overflow:visible}
text{font:12px system-ui,sans-serif;fill:var(--soft)}
text.title{font-size:14px;font-weight:600;fill:var(--ink)}
.title tspan{font-size:12px;font-weight:400;fill:var(--soft)}
line{stroke:var(--rule)}
line.mark{stroke:var(--soft);stroke-dasharray:5 4}
.mean{fill:none;stroke:var(--run);stroke-width:1.6;stroke-linejoin:round;stroke-linecap:round;
vector-effect:non-scaling-stroke}
.range{fill:var(--run);opacity:.22}
.throttled{fill:var(--run)}
)";

std::string run_classes(std::size_t run) {
  constexpr std::size_t colours = 9;
  return fmt::format("run{} c{}", run, run % colours);
}

namespace {

using Value = std::optional<double>;

constexpr int plot_height = 130;
constexpr int lane_height = 10;

Value when(bool present, double value) { return present ? Value(value) : std::nullopt; }

struct Quantity {
  const char* title;
  const char* unit;
  Reader read;
  double reaches = INFINITY;  // the axis goes at least this low
  double least_step = 0;
  // A level that is drawn dashed, if the runs that have one agree on it.
  const char* mark_name = nullptr;
  Value (*mark)(const v1::History&) = nullptr;
};

Value first_throttled_skin_c(const v1::History& history) {
  const auto& samples = history.samples();
  const auto onset = std::adjacent_find(samples.begin(), samples.end(), [](auto& one, auto& next) {
    return !one.throttled() && next.throttled();
  });
  return onset == samples.end() ? std::nullopt
                                : when(onset[1].has_skin_temp_c(), onset[1].skin_temp_c());
}

Value deadline_ms(const v1::History& history) {
  const double fps = history.workload().fps();
  return fps > 0 ? Value(1000 / fps) : std::nullopt;
}

// A run's first sample has no second before it.
Value frames_on_time(const v1::Sample& sample) {
  const auto& counts = sample.on_time_by_exit();
  return when(sample.time_s() >= 1 && (sample.frames() == 0 || !counts.empty()),
              std::accumulate(counts.begin(), counts.end(), 0.0));
}

constexpr Quantity quantities[] = {
    {.title = "Skin temperature",
     .unit = "°C",
     .read = [](const v1::Sample& s) { return when(s.has_skin_temp_c(), s.skin_temp_c()); },
     .least_step = 1,
     .mark_name = "throttling began",
     .mark = first_throttled_skin_c},
    {.title = "GPU temperature",
     .unit = "°C",
     .read = [](const v1::Sample& s) { return when(s.has_gpu_temp_c(), s.gpu_temp_c()); },
     .least_step = 1},
    {.title = "GPU clock",
     .unit = "MHz",
     .read =
         [](const v1::Sample& s) {
           return s.has_mean_gpu_mhz() ? s.mean_gpu_mhz() : when(s.has_gpu_mhz(), s.gpu_mhz());
         },
     .reaches = 0,
     .least_step = 1},
    {.title = "Exit",
     .unit = "deeper looks better",
     .read = [](const v1::Sample& s) { return when(s.has_mean_exit(), s.mean_exit()); },
     .reaches = 1,
     .least_step = 1},
    {.title = "Frame time",
     .unit = "ms",
     .read = [](const v1::Sample& s) { return when(s.has_gpu_ms(), s.gpu_ms()); },
     .reaches = 0,
     .least_step = 0.001,
     .mark_name = "the deadline",
     .mark = deadline_ms},
    {.title = "Frames on time",
     .unit = "each second",
     .read = frames_on_time,
     .reaches = 0,
     .least_step = 1},
};

std::string stretched(const std::string& paths, int top, int height) {
  return fmt::format(R"(<svg y="{0}" width="100%" height="{1}" viewBox="0 0 {2} {2}" )"
                     R"(preserveAspectRatio="none">{3}</svg>)",
                     top, height, path_side, paths);
}

std::string heading(std::string_view title, std::string_view detail) {
  return fmt::format(R"(<text class="title" x="-{}" y="-13">{} <tspan dx="4">{}</tspan></text>)",
                     plot_left, title, detail);
}

std::string throttled_path(const Run& run, std::size_t index, const TimeAxis& time,
                           double opacity) {
  std::string outline;
  for (const auto& [from_s, to_s] : throttled_spells(run.history, time.span_s())) {
    outline += fmt::format("M{0} 0H{1}V{2}H{0}z", time.x(from_s),
                           std::max(time.x(to_s), time.x(from_s) + 2), path_side);
  }
  if (outline.empty()) return "";
  return fmt::format(R"(<path class="throttled {}" opacity="{:.3f}" d="{}"/>)", run_classes(index),
                     opacity, outline);
}

std::string curve(const Series& series, std::size_t run, const TimeAxis& time, const Axis& axis) {
  std::string mean;
  std::string range;
  for (const std::vector<Point>& stretch : series) {
    const auto at = [&](const Point& point, double value) {
      return fmt::format("{} {} ", time.x(point.time_s),
                         std::lround(path_side * (1 - axis.share(value))));
    };
    mean += 'M';
    for (const Point& point : stretch) mean += at(point, point.mean);
    mean += "h0";  // so that a lone point shows
    if (std::ranges::all_of(stretch, [](const Point& point) { return point.low == point.high; }))
      continue;
    range += 'M';
    for (const Point& point : stretch) range += at(point, point.high);
    for (auto point = stretch.rbegin(); point != stretch.rend(); ++point)
      range += at(*point, point->low);
    range += 'z';
  }
  return fmt::format(R"(<g class="{}"><path class="range" d="{}"/><path class="mean" d="{}"/></g>)",
                     run_classes(run), range, mean);
}

Value agreed_mark(const Quantity& quantity, const std::vector<Run>& runs) {
  constexpr double tolerance = 0.01;
  Value agreed;
  for (const Run& run : runs) {
    const Value own = quantity.mark ? quantity.mark(run.history) : std::nullopt;
    if (own && agreed && std::abs(*own - *agreed) > tolerance * *agreed) return std::nullopt;
    if (own) agreed = own;
  }
  return agreed;
}

std::optional<Plot> plot_of(const Quantity& quantity, const std::vector<Run>& runs,
                            const TimeAxis& time, const std::string& shading) {
  std::vector<Series> curves;
  double low = quantity.reaches;
  double high = -INFINITY;
  for (const Run& run : runs) {
    for (const auto& stretch :
         curves.emplace_back(series_of(run.history, quantity.read, time.span_s()))) {
      for (const Point& point : stretch) {
        low = std::min(low, point.low);
        high = std::max(high, point.high);
      }
    }
  }
  if (std::isinf(high)) return std::nullopt;
  const Value mark = agreed_mark(quantity, runs);
  const Axis axis = value_axis(low, std::max(high, mark.value_or(high)), quantity.least_step);
  const auto y = [&](double value) { return plot_height * (1 - axis.share(value)); };

  std::string svg = heading(
      quantity.title,
      mark ? fmt::format("{}; dashed: {}", quantity.unit, quantity.mark_name) : quantity.unit);
  svg += time.grid(plot_height);
  for (int i = 0; i <= axis.steps(); ++i) {
    svg += fmt::format(R"(<line x2="100%" y1="{0:.1f}" y2="{0:.1f}"/>)"
                       R"(<text x="-8" y="{0:.1f}" dy="4" text-anchor="end">{1:g}</text>)",
                       y(axis.tick(i)), axis.tick(i));
  }
  if (mark)
    svg += fmt::format(R"(<line class="mark" x2="100%" y1="{0:.1f}" y2="{0:.1f}"/>)", y(*mark));
  std::string paths = shading;
  for (std::size_t run = 0; run < runs.size(); ++run) paths += curve(curves[run], run, time, axis);
  return Plot{quantity.title, plot_height, svg + stretched(paths, 0, plot_height)};
}

// A lane for each run, since shades that overlap do not tell whose they are.
Plot throttling_lanes(const std::vector<Run>& runs, const TimeAxis& time) {
  const int height = lane_height * static_cast<int>(runs.size());
  std::string svg = heading("Throttled by the OS", "where thick; shaded below") + time.grid(height);
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const std::string track =
        fmt::format(R"(<path class="mean {}" d="M0 {}H{}"/>)", run_classes(run), path_side / 2,
                    time.x(runs[run].duration_s()));
    svg += stretched(track + throttled_path(runs[run], run, time, 1),
                     lane_height * static_cast<int>(run) + 1, lane_height - 2);
  }
  return {"Throttled by the OS", height, svg, /*lanes=*/true};
}

}  // namespace

std::vector<Plot> plots_of(const std::vector<Run>& runs) {
  const TimeAxis time(std::ranges::max_element(runs, {}, &Run::duration_s)->duration_s());
  const auto throttled = std::ranges::count_if(runs, &Run::throttled);
  std::vector<Plot> plots;
  std::string shading;
  if (throttled > 0) {
    plots.push_back(throttling_lanes(runs, time));
    for (std::size_t run = 0; run < runs.size(); ++run) {
      shading += throttled_path(runs[run], run, time, 0.11 / std::sqrt(throttled));
    }
  }
  for (const Quantity& quantity : quantities) {
    if (auto plot = plot_of(quantity, runs, time, shading)) plots.push_back(std::move(*plot));
  }
  return plots;
}

}  // namespace ebbscale::client
