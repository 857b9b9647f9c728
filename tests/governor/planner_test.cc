#include "governor/planner/planner.h"

#include <array>
#include <map>

#include "governor/milestones.h"
#include "tests/support/catch.h"

namespace ebbscale::governor {
namespace {

using thermal::Reading;

constexpr std::array clocks_mhz{200.0, 400.0, 600.0, 800.0, 1000.0};

Seconds ms(double count) { return Seconds(count / 1000); }

// Exit 3 is eight kernels of 2 ms at the top clock. Exit 2 shares the first five, exit 1 only one.
Plan plan_within(double allowed_ms) {
  return {.exit = 3,
          .pace = Pace{.allowed = ms(allowed_ms),
                       .at_top = {ms(3), ms(11), ms(16)},
                       .measured = true,
                       .spread = 0.01,
                       .clocks = {clocks_mhz, 1000},
                       .may_leave = true,
                       .milestone_interval = ms(7)}};
}
const Route route{std::vector<double>(8, 1), {1, 5}};

TEST_CASE("milestones fall at the preset interval, and their targets are cumulative") {
  const Plan plan = plan_within(27.5);
  Milestones milestones(plan, route);
  CHECK(milestones.gpu_mhz() == 600);
  std::vector<std::size_t> cuts;
  while (milestones.more()) {
    cuts.push_back(milestones.next());
    const Seconds on_time = ms(27.5) * static_cast<double>(cuts.back()) / 8;
    milestones.pass(on_time * 0.97, on_time * 0.97);
  }
  CHECK(cuts == std::vector<std::size_t>{2, 4, 6});
  FrameOutcome outcome;
  milestones.report(outcome);
  for (const Milestone& milestone : outcome.milestones) {
    CHECK(milestone.delay == Approx(0.97));
    CHECK(milestone.gpu_mhz == 600);
  }
}

TEST_CASE("the clock moves further the greater the delay, and then the frame leaves") {
  const auto [elapsed_ms, gpu_mhz, exit] = GENERATE(table<double, double, int>(
      {{2.5, 200, 3}, {4.5, 400, 3}, {6.8, 600, 3}, {8, 800, 3}, {9.3, 1000, 3}, {11, 1000, 2}}));
  CAPTURE(elapsed_ms);
  const Plan plan = plan_within(27.5);
  Milestones milestones(plan, route);
  milestones.pass(ms(elapsed_ms), ms(elapsed_ms));
  CHECK(milestones.gpu_mhz() == gpu_mhz);
  CHECK(milestones.exit() == exit);
  CHECK(milestones.more() == (exit == 3));
}

TEST_CASE("an exit that the queued kernels have passed cannot be taken") {
  const Plan plan = plan_within(27.5);
  Milestones milestones(plan, route);
  milestones.pass(ms(6.8), ms(6.8));
  milestones.pass(ms(99), ms(99));
  CHECK(milestones.exit() == 3);
}

// Streams of 10 frames a second, whose exits take 5, 10, 20 and 40 ms at the top clock.
struct Rig {
  explicit Rig(const PlannerSettings& settings = {}) : planner(settings) {}

  // Returns the last frame's plan for each stream.
  std::vector<Plan> run(int seconds, const Reading& reading, int streams = 1) {
    std::vector<Plan> plans(streams);
    for (const int end = tenths + 10 * seconds; tenths < end; ++tenths) {
      const Seconds now(tenths / 10.0);
      if (tenths % 10 == 0) planner.observe(now, reading);
      for (job.stream = 0; job.stream < plans.size(); ++job.stream) {
        if (now < rest_until[job.stream]) continue;
        const Plan& plan = plans[job.stream] = planner.begin_frame(job, {reading}, now, {});
        if (plan.skip) continue;
        const Seconds time = ms(job.exits[plan.exit - 1].macs_per_pixel) * slowdown * 1000 /
                             plan.gpu_mhz.value_or(1000);
        busy += time;
        rest_until[job.stream] = now + plan.period;
        planner.end_frame(job, {.exit = plan.exit, .kernel_time = time, .gpu_mhz = plan.gpu_mhz},
                          now);
      }
    }
    return plans;
  }

  Planner planner;
  Job job{.exits = {{5}, {10}, {20}, {40}}, .pixels = 1, .fps = 10};
  double slowdown = 1;
  int tenths = 0;
  Seconds busy{};
  std::map<std::uint64_t, Seconds> rest_until;
};

TEST_CASE("with no sensor or clock, the exit alone holds the deadline") {
  Rig rig;
  CHECK(rig.run(5, {})[0].exit == 4);
  rig.slowdown = 6;
  const Plan slow = rig.run(1, {})[0];
  CHECK(slow.exit == 2);
  CHECK(!slow.manages_heat);
  CHECK(!slow.gpu_mhz);
  rig.slowdown = 1;
  CHECK(rig.run(2, {})[0].exit == 2);  // a change is visible, so it waits
  CHECK(rig.run(60, {})[0].exit == 4);
}

TEST_CASE("the OS's cap bounds the clock, and so the exit") {
  Rig rig({.clocks_mhz = {clocks_mhz.begin(), clocks_mhz.end()}});
  CHECK(rig.run(2, {})[0].gpu_mhz == 600);
  const Plan capped = rig.run(1, {.gpu_cap_mhz = 400})[0];
  CHECK(capped.exit == 3);
  CHECK(capped.gpu_mhz == 400);
}

TEST_CASE("all streams share one budget") {
  // With no load yet, the room that is left here allows one of 0.5.
  const Reading warm{.skin_c = 38.8};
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
  CHECK(blind.reason.starts_with("cautious"));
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

TEST_CASE("a cap that outlasts the heat takes back the limit that it taught") {
  const auto [later_c, seconds, forgets] =
      GENERATE(table<double, int, bool>({{31, 340, true}, {31, 200, false}, {33, 1000, false}}));
  CAPTURE(later_c, seconds);
  LearntLimits learnt{.skin_c = 39};
  Rig rig({.learnt = learnt, .on_learning = [&](const LearntLimits& limits) { learnt = limits; }});
  rig.run(30, {.skin_c = 37, .throttled = false});
  rig.run(400, {.skin_c = 37, .throttled = true});
  CHECK(learnt.skin_c.value() == Approx(37));
  rig.tenths += GENERATE(0, 36'000);  // an hour's sleep
  rig.run(seconds, {.skin_c = later_c, .throttled = true});
  rig.run(400, {.skin_c = 31, .throttled = false});
  CHECK(learnt.skin_c.value() == Approx(forgets ? 39 : 37));
  CHECK(rig.planner.outlook().value().limit_c == Approx(forgets ? 39 : 37));
}

TEST_CASE("a cap that comes while the phone is cool teaches no limit") {
  Rig rig;
  rig.run(30, {.skin_c = 31, .throttled = false});
  CHECK(rig.run(30, {.skin_c = 31, .throttled = true})[0].exit == 4);
  CHECK(rig.planner.outlook().value().limit_c == Approx(40.5));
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
  CHECK(plan.reason.starts_with("not managing heat, with no governor.critical_c"));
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

TEST_CASE("a GPU limit is learnt only from a cap that its heat can explain") {
  const auto [skin_c, gpu_c, learns] = GENERATE(table<std::optional<double>, double, bool>(
      {{31, 55, false}, {31, 70, false}, {31, 85, true}, {{}, 41, false}, {{}, 70, true}}));
  CAPTURE(skin_c.value_or(0), gpu_c);
  LearntLimits learnt;
  Rig rig({.critical_c = 95, .on_learning = [&](const LearntLimits& limits) { learnt = limits; }});
  rig.run(30, {.gpu_c = gpu_c, .skin_c = skin_c, .throttled = false});
  const Plan capped = rig.run(30, {.gpu_c = gpu_c, .skin_c = skin_c, .throttled = true})[0];
  CHECK(learnt.gpu_c.value_or(0) == Approx(learns ? gpu_c : 0));
  CHECK(!learnt.skin_c);
  CHECK(capped.exit == (learns ? 1 : 4));
}

TEST_CASE("a stored limit that is too low to be for heat is ignored") {
  const auto exit = [](const LearntLimits& learnt, const Reading& reading) {
    return Rig({.critical_c = 95, .learnt = learnt}).run(5, reading)[0].exit;
  };
  CHECK(exit({.gpu_c = 55}, {.gpu_c = 56, .skin_c = 31}) == 4);
  CHECK(exit({.gpu_c = 41}, {.gpu_c = 50}) == 4);
  CHECK(exit({.skin_c = 30}, {.gpu_c = 50, .skin_c = 31}) == 4);
  CHECK(exit({.gpu_c = 70}, {.gpu_c = 71}) == 1);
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
