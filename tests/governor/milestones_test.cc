#include "governor/milestones.h"

#include "tests/governor/planner_rig.h"
#include "tests/support/catch.h"

namespace ebbscale::governor {
namespace {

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

}  // namespace
}  // namespace ebbscale::governor
