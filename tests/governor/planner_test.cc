#include "governor/planner/planner.h"

#include <utility>

#include "tests/governor/planner_rig.h"
#include "tests/support/catch.h"

namespace ebbscale::governor {
namespace {

TEST_CASE("with no sensor or clock, the exit alone holds the deadline") {
  Rig rig;
  CHECK(rig.run(5, {})[0].exit == 4);
  rig.slowdown = 6;
  const Plan slow = rig.run(1, {})[0];
  CHECK(slow.exit == 2);
  CHECK(slow.reason.code == Cause::deadline);
  CHECK(!slow.manages_heat);
  CHECK(!slow.gpu_mhz);
  rig.slowdown = 1;
  const Plan waiting = rig.run(2, {})[0];
  CHECK(waiting.exit == 2);  // a change is visible, so it waits
  CHECK(waiting.reason.code == Cause::settling);
  CHECK(rig.run(60, {})[0].exit == 4);
}

TEST_CASE("a live stream begins at the exit that the last one of its size could hold") {
  Rig rig;
  rig.slowdown = 6;
  CHECK(rig.run(2, {})[0].exit == 2);
  rig.planner.end_stream(0);
  Job larger = rig.job;
  larger.pixels = 2;
  larger.stream = 7;
  CHECK(rig.frame(larger, {}).exit == 4);
  rig.job.stream = 8;
  CHECK(rig.frame(rig.job, {}).exit == 2);
}

TEST_CASE("the OS's cap bounds the clock, and so the exit") {
  Rig rig({.clocks_mhz = {clocks_mhz.begin(), clocks_mhz.end()}});
  CHECK(rig.run(2, {})[0].gpu_mhz == 600);
  const Plan capped = rig.run(1, {.gpu_cap_mhz = 400})[0];
  CHECK(capped.exit == 3);
  CHECK(capped.gpu_mhz == 400);
}

TEST_CASE("no clock under another writer's floor is asked for") {
  Rig rig({.clocks_mhz = {clocks_mhz.begin(), clocks_mhz.end()}});
  rig.slowdown = 0.1;
  CHECK(rig.run(2, {})[0].gpu_mhz == 200);
  CHECK(rig.run(1, {.gpu_floor_mhz = 400})[0].gpu_mhz == 400);
  CHECK(rig.run(1, {.gpu_cap_mhz = 400, .gpu_floor_mhz = 800})[0].gpu_mhz == 400);
}

TEST_CASE("a driver that stays under our cap is planned for at the clock that it shows") {
  Rig rig({.clocks_mhz = {clocks_mhz.begin(), clocks_mhz.end()}});
  rig.driver_mhz = 200;
  const Plan held = rig.run(55, {.skin_c = 30})[0];
  CHECK(held.exit == 2);
  CHECK(held.pace.value().at_top[1].count() == Approx(0.010).epsilon(0.05));
  CHECK(rig.planner.outlook().value().load == Approx(0.5 * 0.2 * 0.2).epsilon(0.25));
  rig.driver_mhz = 1000;
  CHECK(rig.run(90, {.skin_c = 30})[0].exit == 4);
}

TEST_CASE("a long wait or two cost only their own frames the exit, and not for the heat") {
  Rig rig;
  rig.run(1, {.skin_c = 31}, 2);
  rig.job.stream = 0;
  for (const int frames : {3, 1}) {
    for (int frame = 0; frame < frames; ++frame) {
      const Plan late = rig.frame(rig.job, {.skin_c = 31}, Seconds(3));
      CHECK(late.exit == 1);
      CHECK(late.reason.code == Cause::late_start);
    }
    CHECK(rig.frame(rig.job, {.skin_c = 31}).exit == 4);
  }
}

TEST_CASE("a frame that ends after the clock was refused still has a load") {
  Rig rig({.clocks_mhz = {clocks_mhz.begin(), clocks_mhz.end()}});
  Job paused = rig.job;
  paused.stream = 1;
  const Plan plan = rig.planner.begin_frame(paused, {}, rig.now(), {});
  rig.frame(rig.job, {.clock_refused = true});
  rig.planner.end_frame(paused, {.exit = 4, .kernel_time = ms(40), .gpu_mhz = plan.gpu_mhz}, {});
  CHECK(rig.run(10, {.skin_c = 50})[0].exit == 1);
}

TEST_CASE("a busy moment at the start does not mark the deepest exit as slow for good") {
  Rig rig;
  rig.slowdown = 8;
  rig.job.stream = 0;
  for (int frame = GENERATE(1, 3, 5); frame > 0; --frame) rig.frame(rig.job, {});
  rig.slowdown = 1;
  CHECK(rig.run(10, {})[0].exit == 4);
}

TEST_CASE("frames that keep starting late do not make the exit flicker") {
  Rig rig;
  rig.run(2, {});
  rig.job.stream = 0;
  int changes = 0;
  for (int frame = 0, exit = 4; frame < 600; ++frame) {
    if (++rig.tenths % 10 == 0) rig.planner.observe(rig.now(), {});
    const int next = rig.frame(rig.job, {}, ms(frame % 5 == 0 ? 70 : 0)).exit;
    changes += std::exchange(exit, next) != next;
  }
  CHECK(changes >= 2);
  CHECK(changes <= 6);
}

TEST_CASE("the usual wait behind other streams is named as such") {
  Rig rig;
  Job other = rig.job;
  other.stream = 1;
  Plan plan;
  for (; rig.tenths < 2000; ++rig.tenths) {
    rig.frame(other, {});
    if (rig.tenths % 10 == 0) rig.planner.observe(rig.now(), {});
    plan = rig.frame(rig.job, {}, ms(65));
  }
  CHECK(plan.exit == 3);
  CHECK(plan.reason.code == Cause::sharing);
}

TEST_CASE("batch work is slowed before a live frame is skipped") {
  // A lost sensor makes the budget 0.15, and the live stream needs 0.1 of it.
  Rig rig({.critical_c = 95});
  rig.slowdown = 2;
  const Reading lost{.gpu_lost = true};
  Job batch = rig.job;
  batch.fps = 0;
  batch.stream = 1;
  for (; rig.tenths < 1200; ++rig.tenths) {
    if (rig.tenths % 10 == 0) rig.planner.observe(rig.now(), lost);
    if (rig.tenths == 600) rig.busy = {};
    REQUIRE(!rig.frame(rig.job, lost).skip);
    if (rig.now() >= rig.rest_until[1]) rig.frame(batch, lost);
  }
  CHECK(rig.busy.count() / 60 > 0.11);
  CHECK(rig.busy.count() / 60 < 0.17);
}

TEST_CASE("another app's heat is remembered on a warm phone, but costs a cool one nothing") {
  const auto [skin_c, burst_c, exit] =
      GENERATE(table<double, double, int>({{36, 0, 4}, {36, 40, 1}, {32, 40, 4}}));
  Rig rig;
  rig.slowdown = 0.01;  // so that the load is none of the die's heat
  rig.run(60, {.gpu_c = 45, .skin_c = skin_c});
  rig.run(600, {.gpu_c = 45 + burst_c, .skin_c = skin_c});
  const Plan plan = rig.run(300, {.gpu_c = 45, .skin_c = skin_c})[0];
  CHECK(plan.exit == exit);
  CHECK(plan.reason.code == (exit == 1 ? Cause::reserve : Cause::deepest));
}

TEST_CASE("all streams share one budget") {
  // With no load yet, the room that is left here allows one of 0.5.
  const Reading warm{.skin_c = 38.2};
  CHECK(Rig().run(1, warm)[0].exit == 4);
  Rig rig;
  double load = 0;
  for (const Plan& plan : rig.run(1, warm, 4))
    load += rig.job.exits[plan.exit - 1].macs_per_pixel / 100;
  CHECK(load == Approx(0.45).margin(0.051));
}

TEST_CASE("without a skin sensor it works from the headroom, or from the GPU's trip point") {
  CHECK(Rig().run(1, {.headroom = 0.6, .throttle_headroom = 0.8})[0].exit == 4);
  CHECK(Rig().run(1, {.headroom = 0.8, .throttle_headroom = 0.8})[0].exit == 1);
  CHECK(Rig({.critical_c = 100}).run(1, {.gpu_c = 60})[0].exit == 4);
  CHECK(Rig({.critical_c = 100}).run(1, {.gpu_c = 85})[0].exit == 1);
}

TEST_CASE("a skin sensor that fails is not read as cool") {
  Rig rig;
  CHECK(rig.run(2, {.skin_c = 30})[0].exit == 4);
  const Plan blind = rig.run(1, {})[0];
  CHECK(blind.exit == 1);
  CHECK(blind.reason.text.starts_with("cautious"));
}

TEST_CASE("a cooler skin sensor that takes over earns no deeper exit") {
  const auto headroom = GENERATE(std::optional<double>(), std::optional(0.85));
  Rig rig;
  CHECK(rig.run(30, {.skin_c = 40.5, .headroom = headroom})[0].exit == 1);
  for (int second = 0; second < 60; ++second) {
    CHECK(rig.run(1, {.skin_c = 33, .skin_doubt_c = 7.5, .headroom = headroom})[0].exit == 1);
    CHECK(rig.planner.outlook().value().forecast_c == Approx(40.5));
  }
}

TEST_CASE("with a sensor lost, no kind of stream keeps its full load") {
  Rig rig({.critical_c = 95});
  rig.slowdown = 2;
  rig.job.fps = GENERATE(0, 10);
  SECTION("pinned") { rig.job.pinned_exit = 4; }
  SECTION("one exit") { rig.job.exits = {{40}}; }
  SECTION("a dear first exit") { rig.job.exits = {{35}, {40}}; }
  rig.run(10, {.gpu_c = 40});
  CHECK(rig.busy.count() / 10 == Approx(0.8).margin(0.05));
  rig.run(60, {.gpu_lost = true});
  rig.busy = {};
  rig.run(60, {.gpu_lost = true});
  CHECK(rig.busy.count() / 60 == Approx(0.15).margin(0.03));
}

TEST_CASE("a sensor that no limit rests on is not missed") {
  Rig rig;
  rig.run(2, {.gpu_c = 70});
  const Plan plan = rig.run(2, {.gpu_lost = true})[0];
  CHECK(plan.exit == 4);
  CHECK(plan.reason.text.starts_with("not managing heat, with no governor.critical_c"));
}

TEST_CASE("the headroom stands in for a skin sensor on its scale, and only while it is away") {
  // A headroom of 1 is 55 °C on this sensor.
  Rig rig({.skin_limit_c = 42});
  rig.run(30, {.skin_c = 40, .headroom = 0.5});
  rig.run(2, {.headroom = 0.5});
  CHECK(rig.planner.outlook().value().forecast_c == Approx(40));
  rig.run(30, {.skin_c = 41, .headroom = 0.5});
  CHECK(rig.planner.outlook().value().forecast_c == Approx(41));
  CHECK(rig.run(30, {.skin_c = 43})[0].exit == 1);
}

TEST_CASE("a gauge learns what load does to its temperature") {
  const double gain_c = GENERATE(1.5, 6.0);
  Gauge gauge({.window = Seconds(20), .horizon = Seconds(30), .lag = Seconds(1e-3), .gain_c = 3});
  double celsius = 35;
  for (int second = 0; second < 600; ++second) {
    const double load = second / 50 % 2 == 0 ? 0.2 : 0.6;
    celsius += gain_c * (load - 0.3) / 30;
    gauge.add(Seconds(second), celsius, load);
  }
  CHECK(gauge.gain_c() == Approx(gain_c).epsilon(0.03));
  CHECK(gauge.load_for(gauge.celsius()) == Approx(0.3).margin(0.01));
}

}  // namespace
}  // namespace ebbscale::governor
