// Whatever the sensors say and however long frames take, the planner asks only for what exists.
#include <algorithm>
#include <limits>

#include "governor/governor.h"
#include "governor/milestones.h"
#include "governor/planner/planner.h"
#include "tests/support/catch.h"
#include "tests/support/dice.h"

namespace ebbscale::governor {
namespace {

using tests::Dice;
using Reals = std::numeric_limits<double>;

std::vector<double> any_table(Dice& dice) {
  std::vector<double> mhz(dice.one_of({0, 1, 2, 7, 14}));
  double clock = 0;
  for (double& step : mhz) step = clock += dice.real(20, 200);
  return mhz;
}

Job any_job(Dice& dice, int stream) {
  Job job{.pixels = dice.one_of({1, 640 * 360, 4096 * 2304}),
          .fps = dice.one_of({0.0, 0.01, 30.0, 60.0, 1000.0}),
          .stream = static_cast<std::uint64_t>(stream)};
  ExitProfile exit;
  for (int exits = dice.whole(1, 6); exits > 0; --exits) {
    for (int layers = dice.whole(1, 4); layers > 0; --layers) {
      exit.layers.push_back({static_cast<int>(exit.layers.size()), dice.one_of({0.0, 2304.0})});
      exit.macs_per_pixel += exit.layers.back().macs_per_pixel;
    }
    job.exits.push_back(exit);
  }
  if (dice.chance(0.2)) job.pinned_exit = dice.whole(1, job.deepest_exit());
  if (dice.chance(0.3)) job.asked_deadline = Seconds(dice.magnitude(1e-5, 3600));
  return job;
}

// Mostly it drifts or stays. Now and then it jumps, vanishes or turns to nonsense.
void disturb(Dice& dice, std::optional<double>& value, double least, double most) {
  if (dice.chance(0.02)) {
    value.reset();
  } else if (dice.chance(0.02)) {
    value = dice.one_of({0.0, -273.0, 1e9, Reals::infinity(), Reals::quiet_NaN()});
  } else if (dice.chance(0.1)) {
    value = dice.real(least, most);
  } else if (value) {
    *value += dice.real(-0.01, 0.01) * (most - least);
  }
}

void disturb(Dice& dice, thermal::Reading& reading, const std::vector<double>& table) {
  disturb(dice, reading.gpu_c, 20, 120);
  disturb(dice, reading.skin_c, 20, 55);
  disturb(dice, reading.headroom, 0, 1.5);
  disturb(dice, reading.throttle_headroom, 0.5, 1);
  disturb(dice, reading.gpu_mhz, 0, 1000);
  if (dice.chance(0.1)) reading.gpu_floor_mhz = dice.real(0, 1000);
  if (dice.chance(0.1)) reading.gpu_lost = !reading.gpu_c;
  if (dice.chance(0.1)) reading.throttled = dice.chance(0.3);
  if (dice.chance(0.1)) reading.os_status = dice.one_of({0, 0, 0, 1, 3, 6});
  if (dice.chance(0.1)) reading.clock_refused = dice.chance(0.2);
  if (dice.chance(0.2) && !table.empty()) {
    reading.gpu_cap_mhz = dice.one_of({table.back(), table.front(), dice.real(0, table.back())});
  }
}

// A cap below the whole table leaves only its slowest clock.
bool allowed(std::optional<double> mhz, const std::vector<double>& table,
             std::optional<double> cap_mhz) {
  if (!mhz) return true;
  return std::ranges::binary_search(table, *mhz) &&
         (*mhz <= cap_mhz.value_or(*mhz) || *mhz == table.front());
}

FrameOutcome run_frame(Dice& dice, const Job& job, const Plan& plan) {
  Milestones milestones(plan, route_of(job, plan.exit));
  const double span_s = dice.chance(0.9) ? 0.003 : dice.magnitude(1e-7, 10);
  Seconds time(span_s);
  for (; milestones.more(); time += Seconds(span_s * dice.real(0, 2))) milestones.pass(time, time);
  FrameOutcome outcome{.gpu_time = time, .total_time = time, .kernel_time = time};
  if (dice.chance(0.9)) outcome.shown_mhz = dice.chance(0.9) ? 100 : dice.real(1, 1000);
  milestones.report(outcome);
  return outcome;
}

TEST_CASE("no plan or milestone goes above the OS's cap, outside the table or past the exits") {
  const int seed = GENERATE(range(0, 300));
  Dice dice(seed);
  const std::vector<double> table = any_table(dice);
  PlannerSettings settings{.clocks_mhz = table};
  if (dice.chance(0.5)) settings.critical_c = dice.real(60, 110);
  Governor governor(std::make_unique<Planner>(settings), {});
  std::vector<Job> jobs;
  for (int stream = dice.whole(1, 3); stream > 0; --stream) jobs.push_back(any_job(dice, stream));

  thermal::Reading reading;
  for (int second = 0; second < 120; ++second) {
    disturb(dice, reading, table);
    governor.observe(Seconds(second), reading);
    for (int frame = 0; frame < 6; ++frame) {
      const Seconds now(second + frame / 6.0);
      const Job& job = jobs[frame % jobs.size()];
      const Plan plan = governor.begin_frame(job, now, Seconds(dice.one_of({0.0, 0.0, 0.02})));
      if (plan.skip) continue;
      CAPTURE(seed, second, frame, plan.exit, plan.gpu_mhz.value_or(0), plan.period.count());
      REQUIRE(plan.exit == job.pinned_exit.value_or(std::clamp(plan.exit, 1, job.deepest_exit())));
      // A period that is not a number, or endless, would park the stream for good.
      REQUIRE((plan.period >= Seconds(0) && plan.period < Seconds(3600)));
      const FrameOutcome outcome = run_frame(dice, job, plan);
      REQUIRE((outcome.exit >= job.pinned_exit.value_or(1) && outcome.exit <= plan.exit));
      std::vector clocks{plan.gpu_mhz, outcome.gpu_mhz};
      for (const Milestone& milestone : outcome.milestones) clocks.push_back(milestone.gpu_mhz);
      REQUIRE(std::ranges::all_of(
          clocks, [&](auto mhz) { return allowed(mhz, table, reading.gpu_cap_mhz); }));
      governor.end_frame(job, outcome, now);
    }
  }
}

}  // namespace
}  // namespace ebbscale::governor
