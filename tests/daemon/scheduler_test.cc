#include "daemon/engine/scheduler.h"

#include "tests/support/catch.h"

namespace ebbscale::tests {
namespace {

using namespace daemon;
using namespace std::chrono_literals;

struct Rig {
  // Runs the next frame for that long, and returns whose it was.
  StreamId run(std::chrono::milliseconds time) {
    const StreamId id = scheduler.take_turn(false, now).value().spec->job.stream;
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
  CHECK(scheduler.take_turn(false, now).value().waiting.first);
  scheduler.end_turn(id, {.rest_until = now + 1s}, now);
  CHECK(scheduler.next_turn() == now + 1s);
  CHECK_FALSE(scheduler.take_turn(false, now + 999ms));
  CHECK_FALSE(scheduler.take_turn(false, now + 1s).value().waiting.first);
}

TEST_CASE_METHOD(Rig, "live frames and batch work have turns of their own") {
  const StreamId batch = scheduler.open({}), live = scheduler.open({.job = {.fps = 30}});
  add(batch, 1);
  CHECK_FALSE(scheduler.take_turn(true, now));
  add(live, 1);
  CHECK(scheduler.take_turn(true, now).value().spec->job.stream == live);
  CHECK(run(1ms) == batch);
}

TEST_CASE_METHOD(Rig, "live frames that never let up leave batch work a tenth of the time") {
  int batch_steps = 0;
  for (int step = 0; step < 10'000; ++step) {
    const bool live = !scheduler.batch_is_starved();
    scheduler.share_time(live, 4ms);
    batch_steps += !live;
  }
  CHECK(batch_steps == Approx(1000).margin(10));
}

TEST_CASE_METHOD(Rig, "a live frame is dated by when it was due, until the delay proves lasting") {
  const StreamId id = scheduler.open({.job = {.fps = 10}});
  const auto waited = [&](std::chrono::milliseconds due, std::chrono::milliseconds on_the_way) {
    const Instant read = now + due + on_the_way;
    scheduler.add(id, {.due = due - 7h}, read);
    return Milliseconds(read - scheduler.take_turn(true, read).value().waiting.arrival).count();
  };
  CHECK(waited(0ms, 9ms) == 0);
  CHECK(waited(100ms, 5ms) == 0);
  for (auto due = 200ms; due <= 5200ms; due += 100ms) {
    CHECK(waited(due, 5205ms - due) == Approx((5200ms - due).count()).margin(1e-3));
  }
  for (auto due = 5300ms; due < 6000ms; due += 100ms) CHECK(waited(due, 305ms) == Approx(300));
  for (auto due = 6000ms; due < 6500ms; due += 100ms) waited(due, 305ms);
  CHECK(waited(6500ms, 305ms) == Approx(0).margin(1e-3));
}

TEST_CASE_METHOD(Rig, "with no due time, a frame on the heels of a dropped one is old too") {
  const auto [gap, dated] = GENERATE(std::pair{10ms, 100ms}, std::pair{30ms, 530ms});
  const StreamId id = scheduler.open({.job = {.fps = 10}});
  add(id, 1);
  scheduler.take_turn(true, now);
  scheduler.end_turn(id, {.skipped = true}, now + 500ms);
  scheduler.add(id, {}, now + 500ms + gap);
  CHECK(scheduler.take_turn(true, now + 1s).value().waiting.arrival == now + dated);
}

TEST_CASE_METHOD(Rig, "closing a stream drops its frames, even while one runs") {
  const StreamId closed = scheduler.open({}), other = scheduler.open({});
  add(closed, 3);
  add(other, 2);
  scheduler.take_turn(false, now);
  scheduler.close(closed);
  scheduler.end_turn(closed, {}, now);
  CHECK(scheduler.open_streams() == 1);
  CHECK(scheduler.take_all().size() == 2);
  CHECK_FALSE(scheduler.take_turn(false, now));
}

}  // namespace
}  // namespace ebbscale::tests
