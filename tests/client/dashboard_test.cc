#include "client/terminal/dashboard.h"

#include <algorithm>

#include "client/terminal/chart.h"
#include "tests/support/catch.h"

namespace ebbscale::client {
namespace {

std::string text_of(const Line& line) {
  std::string text;
  for (const Span& span : line) text += span.text;
  return text;
}

Dashboard warming_phone() {
  v1::Status status;
  status.set_profile("a\033[2Jphone");
  status.add_sensor_faults("a sensor\nhas gone");
  Dashboard dashboard("the daemon", status);
  for (int second = 0; second < 200; ++second) {
    v1::Sample sample;
    sample.set_time_s(second);
    sample.set_gpu_temp_c(40 + second / 4.0);
    sample.set_exit(3);
    sample.set_exit_reason("a reason that is too long for one line of a narrow terminal");
    dashboard.add(sample);
  }
  return dashboard;
}

}  // namespace

TEST_CASE("a sparkline spans its values, and has a gap where there was none") {
  const Chart chart{.label = "GPU",
                    .unit = "°C",
                    .decimals = 1,
                    .least_span = 6,
                    .points = {{40}, {43}, {}, {46}}};
  CHECK(text_of(draw_chart(chart, 26, 1)[0]) == "GPU        46.0 °C    ▁▄ ▇");
}

TEST_CASE("noise is not drawn as change") {
  const Chart chart{.label = "GPU",
                    .unit = "°C",
                    .decimals = 1,
                    .least_span = 5,
                    .points = {{40.1}, {39.9}, {40}}};
  CHECK(text_of(draw_chart(chart, 60, 1)[0]).ends_with(" ▄▄▄ 37.5 to 42.5"));
}

TEST_CASE("the dashboard fits any terminal, has the exit, and holds no control characters") {
  const ScreenSize size{GENERATE(1, 8, 21, 22, 40, 59, 60, 80, 300), GENERATE(1, 2, 5, 24, 90)};
  const std::vector<Line> lines = warming_phone().lines(size, 0);
  CHECK(std::ssize(lines) == size.rows);
  bool has_exit = false;
  for (const Line& line : lines) {
    const std::string text = text_of(line);
    CHECK(std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; }) <= size.columns);
    CHECK(std::ranges::none_of(text, [](unsigned char c) { return c < ' '; }));
    has_exit |= text.starts_with("exit 3");
  }
  CHECK((has_exit || size.rows == 1 || size.columns == 1));
}

}  // namespace ebbscale::client
