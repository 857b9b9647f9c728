#include "client/pipeline/live_clock.h"

#include "tests/support/catch.h"

namespace ebbscale::client {
namespace {

// Frames of 0.1 s, each of which takes `reading_s` to decode. Returns how many were overdue.
int overdue_frames(double reading_s, double stall_s, bool held = false) {
  LiveClock clock;
  Instant now(Seconds(1000));
  int overdue = 0;
  for (int frame = 0; frame < 200; ++frame) {
    now += Seconds(reading_s);
    const Instant due = clock.due(Seconds(frame / 10.0), Seconds(reading_s), now);
    overdue += now - due > Seconds(0.25);
    now = std::max(now, due);
    if (frame != 10) continue;
    now += Seconds(stall_s);
    if (held) clock.hold(Seconds(stall_s));
  }
  return overdue;
}

TEST_CASE("a stall makes a backlog overdue, but a pause or a slow source does not") {
  CHECK(overdue_frames(0, 5) == 47);
  CHECK(overdue_frames(0, 5, true) == 0);
  CHECK(overdue_frames(0.2, 0) == 0);
}

TEST_CASE("after a late source, frames are a period apart again") {
  LiveClock clock;
  const Instant start(Seconds(1000)), back = start + Seconds(3);
  clock.due(Seconds(0), {}, start);
  CHECK(clock.due(Seconds(0.1), Seconds(3), back) == back);
  CHECK((clock.due(Seconds(0.2), {}, back) - back).count() == Approx(0.1));
}

TEST_CASE("a backlog ends even if the source is too slow to catch up") {
  CHECK(overdue_frames(0.2, 5) == 23);
}

}  // namespace
}  // namespace ebbscale::client
