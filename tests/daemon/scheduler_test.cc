#include "daemon/engine/scheduler.h"

#include "tests/support/catch.h"

namespace ebbscale::tests {
namespace {

using namespace daemon;
using namespace std::chrono_literals;

struct Rig {
  // Runs the next frame for that long, and returns whose it was.
  StreamId run(std::chrono::milliseconds time) {
    const StreamId id = scheduler.take_turn(now).value().spec->job.stream;
    scheduler.end_turn(id, {.outcome = {.gpu_time = time}}, now += time);
    return id;
  }

  void add(StreamId id, int frames) {
    for (; frames > 0; --frames) scheduler.add(id, {}, now);
  }

  Scheduler scheduler;
  Instant now{1h};
};

TEST_CASE_METHOD(Rig, "streams get equal time, not equal numbers of frames") {
  const StreamId slow = scheduler.open({}), quick = scheduler.open({});
  add(slow, 10);
  add(quick, 10);
  for (int round = 0; round < 2; ++round) {
    CHECK(run(25ms) == slow);
    for (int frame = 0; frame < 3 - round; ++frame) CHECK(run(10ms) == quick);
  }
}

TEST_CASE_METHOD(Rig, "a stream earns no credit by being idle") {
  const StreamId busy = scheduler.open({}), idle = scheduler.open({});
  add(busy, 20);
  for (int frame = 0; frame < 10; ++frame) run(10ms);
  add(idle, 10);
  CHECK(run(15ms) == idle);
  CHECK(run(10ms) == busy);
}

TEST_CASE_METHOD(Rig, "a resting stream waits, and says until when") {
  const StreamId id = scheduler.open({});
  CHECK(scheduler.next_turn() == Instant::max());
  add(id, 2);
  CHECK(scheduler.take_turn(now).value().waiting.first);
  scheduler.end_turn(id, {.rest_until = now + 1s}, now);
  CHECK(scheduler.next_turn() == now + 1s);
  CHECK_FALSE(scheduler.take_turn(now + 999ms));
  CHECK_FALSE(scheduler.take_turn(now + 1s).value().waiting.first);
}

TEST_CASE_METHOD(Rig, "a live frame on the heels of a dropped one is dated a period after it") {
  const auto [gap, dated] = GENERATE(std::pair{10ms, 100ms}, std::pair{30ms, 530ms});
  const StreamId id = scheduler.open({.job = {.fps = 10}});
  add(id, 1);
  scheduler.take_turn(now);
  scheduler.end_turn(id, {.skipped = true}, now + 500ms);
  scheduler.add(id, {}, now + 500ms + gap);
  CHECK(scheduler.take_turn(now + 1s).value().waiting.arrival == now + dated);
}

TEST_CASE_METHOD(Rig, "closing a stream drops its frames, even while one runs") {
  const StreamId closed = scheduler.open({}), other = scheduler.open({});
  add(closed, 3);
  add(other, 2);
  scheduler.take_turn(now);
  scheduler.close(closed);
  scheduler.end_turn(closed, {}, now);
  CHECK(scheduler.open_streams() == 1);
  CHECK(scheduler.take_all().size() == 2);
  CHECK_FALSE(scheduler.take_turn(now));
}

}  // namespace
}  // namespace ebbscale::tests
