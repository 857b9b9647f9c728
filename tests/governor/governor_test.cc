#include "governor/governor.h"

#include "governor/policies/atm_policy.h"
#include "governor/policies/by_name.h"
#include "tests/support/catch.h"

namespace ebbscale::governor {
namespace {

using thermal::Reading;

Job job_with(int exits) { return {.exits = std::vector<ExitProfile>(exits)}; }

// With a critical temperature of 100 °C.
Plan atm(const Reading& reading, std::optional<double> slope_c_per_s, int exits = 5) {
  return AtmPolicy().plan(job_with(exits), {reading, slope_c_per_s, {{100, "config"}}});
}

TEST_CASE("atm goes one exit cheaper at 60, 66.7, 73.3 and 80% of the critical temperature") {
  const auto [gpu_c, heating, cooling] = GENERATE(table<double, int, int>({{30, 5, 5},
                                                                           {60, 5, 5},
                                                                           {60.1, 4, 5},
                                                                           {66.6, 4, 5},
                                                                           {66.7, 3, 4},
                                                                           {73.3, 3, 4},
                                                                           {73.4, 2, 3},
                                                                           {80, 2, 3},
                                                                           {80.1, 1, 2},
                                                                           {120, 1, 2}}));
  CAPTURE(gpu_c);
  CHECK(atm({gpu_c}, 0.001).exit == heating);
  CHECK(atm({gpu_c}, std::nullopt).exit == heating);
  CHECK(atm({gpu_c}, 0).exit == cooling);
  CHECK(atm({gpu_c}, -1).exit == cooling);
  CHECK(!atm({gpu_c}, 0).gpu_mhz);
}

TEST_CASE("atm works with any number of exits") {
  CHECK(exit_boundaries_c(100, 1).empty());
  CHECK(exit_boundaries_c(100, 2) == std::vector<double>{70});
  CHECK(exit_boundaries_c(100, 3) == std::vector<double>{60, 80});
  for (int exits = 1; exits <= 12; ++exits) {
    CHECK(atm({59}, -1, exits).exit == exits);
    CHECK(atm({81}, 1, exits).exit == 1);
    CHECK(atm({81}, -1, exits).exit == std::min(2, exits));
  }
}

TEST_CASE("atm is cautious when a sensor fails, but not when there never was one") {
  CHECK(atm({.gpu_lost = true}, {}).exit == 1);
  CHECK(atm({.gpu_c = 59, .gpu_doubt_c = 8}, -1).exit == 3);
  for (const Plan& plan : {atm({}, {}), AtmPolicy().plan(job_with(5), {.reading = {95}})}) {
    CHECK(plan.exit == 5);
    CHECK(!plan.manages_heat);
    CHECK(plan.reason.text.starts_with("not managing heat"));
  }
}

TEST_CASE("none ignores heat, and a pinned exit overrides any policy") {
  for (const auto& [name, exit] : {std::pair{"none", 5}, {"atm", 1}}) {
    Governor governor(make_policy(name), {.config_c = 100});
    governor.observe(Seconds(0), {.gpu_c = 90});
    Job job = job_with(5);
    CHECK(governor.begin_frame(job, Seconds(0)).exit == exit);
    job.pinned_exit = 3;
    CHECK(governor.begin_frame(job, Seconds(0)).exit == 3);
  }
}

TEST_CASE("a paused frame ends under the policy that planned it, whatever began meanwhile") {
  Governor governor(make_policy("planner", {.clocks_mhz = {300, 600}}), {});
  Job paused = job_with(5), live = paused;
  paused.asked_deadline = Seconds(1);
  live.stream = 1;
  const Plan plan = governor.begin_frame(paused, Seconds(0));
  governor.set_policy(make_policy("none"));
  governor.begin_frame(live, Seconds(0));
  CHECK(governor.plan_stands(live.stream));
  CHECK(!governor.plan_stands(paused.stream));
  CHECK(plan.pace.value().clocks.fastest() == 600);
}

TEST_CASE("the slope is that of the last 15 samples") {
  Governor governor(make_policy("atm"), {});
  int second = 1'000'000;
  const auto slope_after = [&](std::optional<double> gpu_c) {
    ++second;
    const Seconds late_wake_up(0.01 * (second % 3));
    governor.observe(Seconds(second) + late_wake_up, {gpu_c});
    return governor.take_record(job_with(5)).conditions.slope_c_per_s;
  };
  CHECK(!slope_after(40));
  for (int i = 1; i < 20; ++i) CHECK(*slope_after(40 + 0.5 * i) == Approx(0.5).epsilon(0.03));
  for (int i = 0; i < 13; ++i) slope_after(70.1);
  CHECK(*slope_after(70.1) == Approx(7 * 20.6 / 280).epsilon(0.01));
  CHECK(*slope_after(70.1) == 0);
  CHECK(!slope_after(std::nullopt));
  CHECK(!slope_after(50));
}

TEST_CASE("the critical temperature comes from the config, the headroom or the profile") {
  const auto critical_c = [](const CriticalSources& sources, std::optional<double> headroom) {
    return estimate_critical(sources, {.gpu_c = 40, .headroom = headroom}).value().celsius;
  };
  CHECK(critical_c({.config_c = 120, .profile_c = 95}, 0.5) == 120);
  CHECK(critical_c({.profile_c = 95}, 0.5) == 80);
  CHECK(critical_c({}, 0.9) == 60);
  CHECK(critical_c({}, 0.1) == 105);
  CHECK(critical_c({}, 0) == 105);
  CHECK(critical_c({.profile_c = 95}, std::nullopt) == 95);
  CHECK(!estimate_critical({}, {.gpu_c = 40}));
}

TEST_CASE("the estimate holds while work goes on, and is retaken after a minute's idleness") {
  Governor governor(make_policy("atm"), {});
  const auto frame_at = [&](double second, double gpu_c) {
    governor.observe(Seconds(second), {.gpu_c = gpu_c, .headroom = 0.5});
    governor.begin_frame(job_with(5), Seconds(second));
    return governor.conditions(Seconds(second)).critical.value().celsius;
  };
  governor.observe(Seconds(0), {.gpu_c = 35, .headroom = 0.5});
  CHECK(frame_at(1, 40) == 80);
  CHECK(frame_at(60, 50) == 80);
  CHECK(frame_at(119, 50) == 80);
  CHECK(frame_at(179, 45) == 90);
}

TEST_CASE("when samples stop coming, the last one is not believed for long") {
  Governor governor(make_policy("atm"), {.profile_c = 95});
  governor.observe(Seconds(0), {.gpu_c = 40});
  CHECK(governor.preview(job_with(5), Seconds(3)).exit == 5);
  CHECK(governor.preview(job_with(5), Seconds(11)).exit == 1);
  governor.observe(Seconds(12), {});
  CHECK(governor.preview(job_with(5), Seconds(99)).exit == 5);
}

}  // namespace
}  // namespace ebbscale::governor
