#include "tests/governor/planner_rig.h"
#include "tests/support/catch.h"

namespace ebbscale::governor {
namespace {

// Work while cooler, then at that reading, and then a cap. Returns the plan under it.
Plan cap(Rig& rig, Reading reading, double cooling_c = 2) {
  reading.throttled = false;
  Reading cooler = reading;
  if (cooler.skin_c) *cooler.skin_c -= cooling_c;
  if (cooler.gpu_c) *cooler.gpu_c -= 5 * cooling_c;
  rig.run(60, cooler);
  rig.run(60, reading);
  reading.throttled = true;
  return rig.run(3, reading)[0];
}

TEST_CASE("no limit is assumed under 39 °C, or above SEVERE") {
  const auto [severe_c, limit_c] =
      GENERATE(table<double, double>({{45, 40.5}, {46.5, 42}, {40, 39}, {38, 38}}));
  Rig rig;
  rig.run(2, {.skin_c = 30, .headroom = 1 + (30 - severe_c) / 30});
  CHECK(rig.limit_c() == Approx(limit_c));
}

TEST_CASE("the config's limit wins both ways, over Android's and over what was learnt") {
  const double limit_c = GENERATE(37, 44);
  Rig rig({.skin_limit_c = limit_c, .learnt = {.skin_c = 36}});
  const Reading reading{.skin_c = 36, .headroom = 0.7, .throttle_headroom = 0.85};
  cap(rig, reading);
  CHECK(cap(rig, reading).reason.code != Cause::cooling);
  CHECK(rig.limit_c() == limit_c);
}

TEST_CASE("a limit is learnt from two onsets that agree, and lasts a week") {
  const auto [second_c, limit_c] =
      GENERATE(table<double, double>({{37.5, 37}, {36.5, 36.5}, {39, 40.5}}));
  int lessons = 0;
  Rig rig({.on_learning = [&](const LearntLimits&) { ++lessons; }});
  CHECK(cap(rig, {.skin_c = 37}).reason.code == Cause::cooling);
  CHECK(rig.limit_c() == Approx(40.5));
  CHECK(rig.run(120, {.skin_c = 37, .throttled = false})[0].exit == 4);
  cap(rig, {.skin_c = second_c});
  CHECK(lessons == (limit_c < 40.5));

  constexpr int day = 864'000;
  for (const auto& [days, then_c] : {std::pair{6, limit_c}, {2, 40.5}}) {
    rig.tenths += days * day;
    rig.run(1, {.skin_c = 30});
    CHECK(rig.limit_c() == Approx(then_c));
  }
}

TEST_CASE("caps on a phone that stays at one temperature teach nothing") {
  Rig rig;
  for (int caps = 0; caps < 4; ++caps) cap(rig, {.skin_c = 35.3}, 0);
  CHECK(rig.limit_c() == Approx(40.5));
}

TEST_CASE("a cap on a phone that is far from its limit does not slow batch work") {
  Rig rig;
  rig.job.fps = 0;
  cap(rig, {.skin_c = 35.3});
  const Plan plan = rig.run(60, {.skin_c = 35.3, .throttled = true})[0];
  CHECK(plan.reason.code == Cause::cooling);
  CHECK(plan.period <= ms(41));
}

TEST_CASE("a lasting cap that is not for heat skips no frame, and costs depth only for a while") {
  Rig rig;
  cap(rig, {.skin_c = 36});
  for (int second = 0; second < 900; ++second) {
    REQUIRE(!rig.run(1, {.skin_c = 36, .throttled = true})[0].skip);
  }
  CHECK(rig.run(60, {.skin_c = 36, .throttled = true})[0].exit == 4);
}

TEST_CASE("a limit is learnt only from caps that the part's heat can explain") {
  const auto [skin_c, gpu_c, learns] = GENERATE(table<std::optional<double>, double, bool>(
      {{31, 55, false}, {31, 70, false}, {31, 85, true}, {{}, 41, false}, {{}, 70, true}}));
  CAPTURE(skin_c.value_or(0), gpu_c);
  LearntLimits learnt;
  Rig rig({.critical_c = 95, .on_learning = [&](const LearntLimits& limits) { learnt = limits; }});
  cap(rig, {.gpu_c = gpu_c, .skin_c = skin_c});
  const Plan capped = cap(rig, {.gpu_c = gpu_c, .skin_c = skin_c});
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

}  // namespace
}  // namespace ebbscale::governor
