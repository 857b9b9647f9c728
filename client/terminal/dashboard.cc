#include "client/terminal/dashboard.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "client/terminal/chart.h"
#include "client/terminal/messages.h"

namespace ebbscale::client {
namespace {

using v1::Sample;

constexpr std::size_t most_samples = 1000;  // a column each
constexpr int tallest_chart = 3;
constexpr double overdue_s = 3;

bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

int width_of(std::string_view text) {
  return static_cast<int>(std::ranges::count_if(text, starts_character));
}

void cut(Line& line, int columns) {
  for (Span& span : line) {
    const auto end = std::ranges::find_if(
        span.text, [&](char byte) { return starts_character(byte) && --columns < 0; });
    span.text.erase(end, span.text.end());
  }
}

// Adds as many of `phrases` as fit whole.
void add_fitting(Line& line, const std::vector<std::string>& phrases, Style style, int columns) {
  for (const Span& span : line) columns -= width_of(span.text);
  for (const std::string& phrase : phrases) {
    const std::string text = printable(phrase);
    columns -= width_of(text);
    if (columns >= 0) line.push_back({text, style});
  }
}

void add_wrapped(std::vector<Line>& lines, const std::string& text, Style style, int columns) {
  std::istringstream words(printable(text));
  lines.push_back({{"", style}});
  for (std::string word; words >> word;) {
    std::string& line = lines.back().front().text;
    if (line.empty()) {
      line = word;
    } else if (width_of(line) + 1 + width_of(word) <= columns) {
      line += ' ' + word;
    } else {
      lines.push_back({{"  " + word, style}});
    }
  }
}

// Those that have a value in the last `count` samples.
std::vector<Chart> charts_of(const std::deque<Sample>& samples, int count, int exits) {
  std::vector<Chart> charts;
  const auto add = [&](Chart chart, const auto& read) {
    for (auto i = std::max<long>(std::ssize(samples) - count, 0); i < std::ssize(samples); ++i) {
      const double seconds = i > 0 ? samples[i].time_s() - samples[i - 1].time_s() : 1;
      chart.points.push_back({read(samples[i], seconds), samples[i].throttled()});
    }
    if (std::ranges::any_of(chart.points, [](auto& point) { return point.value.has_value(); })) {
      charts.push_back(std::move(chart));
    }
  };
  const auto reading = [](bool (Sample::*has)() const, double (Sample::*get)() const) {
    return [=](const Sample& sample, double) {
      return (sample.*has)() ? std::optional((sample.*get)()) : std::nullopt;
    };
  };
  add({"GPU", "°C", 1, Style::yellow, {}, 5},
      reading(&Sample::has_gpu_temp_c, &Sample::gpu_temp_c));
  add({"skin", "°C", 1, Style::yellow, {}, 2},
      reading(&Sample::has_skin_temp_c, &Sample::skin_temp_c));
  add({"slope", "°C/s", 2, Style::yellow, {}, 0.2},
      reading(&Sample::has_slope_c_per_s, &Sample::slope_c_per_s));
  add({"headroom", "", 2, Style::yellow, {}, 0.1},
      reading(&Sample::has_headroom, &Sample::headroom));
  const double cap_mhz = samples.empty() ? 0 : samples.back().gpu_cap_mhz();
  add({"clock", "MHz", 0, Style::cyan, 0, std::max(cap_mhz, 1.0)},
      [&](const Sample& sample, double seconds) {
        // Between frames the clock rests, so a single reading says little of a busy second.
        if (sample.has_mean_gpu_mhz()) return std::optional(sample.mean_gpu_mhz());
        return reading(&Sample::has_gpu_mhz, &Sample::gpu_mhz)(sample, seconds);
      });
  add({"mean exit", "", 1, Style::cyan, 0, static_cast<double>(exits)},
      reading(&Sample::has_mean_exit, &Sample::mean_exit));
  add({"a frame", "ms", 1, Style::green, 0}, reading(&Sample::has_frame_ms, &Sample::frame_ms));
  add({"frames/s", "", 1, Style::green, 0},
      [](const Sample& sample, double seconds) { return sample.frames() / seconds; });
  add({"late/s", "", 1, Style::green, 0},
      [](const Sample& sample, double seconds) { return sample.late_frames() / seconds; });
  if (!samples.empty()) {
    for (Chart::Point& late : charts.back().points) late.alarming = late.value > 0;
  }
  return charts;
}

}  // namespace

void Dashboard::add(const Sample& sample) {
  if (!samples_.empty() && sample.time_s() <= samples_.back().time_s()) return;
  samples_.emplace_back(sample).clear_traces();
  if (samples_.size() > most_samples) samples_.pop_front();
}

const Sample& Dashboard::latest() const {
  return samples_.empty() ? Sample::default_instance() : samples_.back();
}

// What matters most comes first, since a narrow terminal cuts the rest.
Line Dashboard::title(int columns) const {
  Line line;
  if (status_.simulated()) line.insert(line.end(), {{" SIMULATED ", Style::banner}, {" "}});
  if (latest().throttled()) line.insert(line.end(), {{"THROTTLED", Style::red}, {" "}});
  line.push_back({printable(status_.profile()), Style::bold});
  std::vector<std::string> facts{", " + status_.policy(),
                                 ", " + count_text(status_.streams(), "stream"),
                                 ", up " + clock_text(latest().time_s())};
  // These count the clients' frames, and a simulated phone's charts show its own.
  if (!status_.simulated()) {
    facts.push_back(fmt::format(", {} of {} late", status_.late_frames(),
                                count_text(status_.frames() + status_.skipped_frames(), "frame")));
  }
  add_fitting(line, facts, Style::plain, columns);
  return line;
}

std::vector<Line> Dashboard::remarks(int columns, double silent_s) const {
  std::vector<Line> lines;
  const auto add = [&](const std::string& text, Style style) {
    add_wrapped(lines, text, style, columns);
  };
  const Sample& now = latest();
  if (silent_s > overdue_s) {
    add(fmt::format("no word from the daemon for {:.0f} s", silent_s), Style::red);
  }
  add(fmt::format("exit {}: {}", now.exit(), now.exit_reason()), Style::cyan);
  for (const std::string& fault : status_.sensor_faults()) add("fault: " + fault, Style::red);
  if (now.has_limit_c()) {
    add(fmt::format("limit {:.1f} °C ({}), forecast {:.1f} °C", now.limit_c(),
                    status_.limit_source(), now.forecast_c()),
        Style::plain);
  } else if (now.has_critical_c()) {
    add(fmt::format("critical at {:.1f} °C", now.critical_c()), Style::plain);
  }
  return lines;
}

std::vector<Line> Dashboard::lines(ScreenSize size, double silent_s) const {
  const int points = chart_points(size.columns);
  const int exits = status_.models().empty() ? 1 : status_.models(0).exits_size();
  const std::vector<Chart> charts = charts_of(samples_, std::max(points, 1), exits);
  const int count = std::max(static_cast<int>(charts.size()), 1);

  // The charts' height does not depend on the remarks, which change by the second.
  const int other_rows = size.columns < 60 ? 8 : 5;
  const int height = std::clamp((size.rows - other_rows) / count, 1, tallest_chart);
  std::vector<Line> lines{title(size.columns)};
  for (const Chart& chart : charts) {
    for (Line& line : draw_chart(chart, size.columns, height)) lines.push_back(std::move(line));
  }
  const std::vector<Line> said = remarks(size.columns, silent_s);
  const int room = size.rows - static_cast<int>(lines.size() + said.size());
  if (room >= 2) lines.emplace_back();
  if (std::ssize(lines) < size.rows) {
    lines.insert(lines.end(), said.begin(), said.end());
  } else {
    lines.insert(lines.begin() + 1, said.front());  // it is worth more than the last chart
  }
  lines.resize(size.rows);
  if (room >= 1) {
    const std::string column = status_.simulated() ? "a simulated second" : "a second";
    add_fitting(lines.back(), {"q quits", "; a column is " + column, "; using " + daemon_},
                Style::faint, size.columns);
  }
  for (Line& line : lines) cut(line, size.columns);
  return lines;
}

}  // namespace ebbscale::client
