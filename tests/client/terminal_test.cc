#include "client/terminal/messages.h"
#include "client/terminal/progress.h"
#include "tests/support/catch.h"

namespace ebbscale::client {

TEST_CASE("a clock reading rounds before it is split into minutes") {
  CHECK(clock_text(7.2) == "0:07");
  CHECK(clock_text(59.6) == "1:00");
  CHECK(clock_text(3723) == "1:02:03");
  CHECK(clock_text(62.5, 2) == "1:02.50");
}

TEST_CASE("control characters are spelt out and other scripts are left alone") {
  CHECK(printable("영상\n\033[2J") == "영상\\x0a\\x1b[2J");
  CHECK(printable("\u009bm \u00b0") == "\\x9bm \u00b0");
}

TEST_CASE("the progress line works out the pace and the time left") {
  const Progress quarter{.frames = 300, .fraction = 0.25, .exit = 4, .exits = 5};
  CHECK(progress_line(quarter, 30, 58) ==
        "[###---------]  25%   1:30 left   10.0 frames/s  exit 4/5");
  CHECK(progress_line({.frames = 300, .exit = 4, .exits = 5}, 30, 80) ==
        "frame 300   10.0 frames/s  exit 4/5");
}

TEST_CASE("the progress line never wraps, even past the stated length") {
  const int columns = GENERATE(range(1, 120));
  const Progress over{.frames = 300, .fraction = 1.5, .exit = 4, .exits = 5};
  CHECK(std::ssize(progress_line(over, 30, columns)) < columns);
}

}  // namespace ebbscale::client
