#include "daemon/engine/steered_frame.h"

#include "governor/milestones.h"

namespace ebbscale::daemon {
namespace {

using governor::Seconds;

// By the kernels' measured times; until there are some, by their multiply-adds.
governor::Route route_of(const Launcher::Frame& frame, int exit) {
  const kernels::FramePass& pass = frame.pass();
  governor::Route route;
  for (const governor::KernelTime& kernel : frame.profile()) {
    route.costs.push_back(kernel.execution_us);
  }
  if (route.costs.size() != pass.steps().size()) {
    route.costs.clear();
    for (const auto& step : pass.steps()) route.costs.push_back(pass.macs(step));
  }
  for (int nearer = 1; nearer < exit; ++nearer) route.shared.push_back(pass.shared_with(nearer));
  return route;
}

}  // namespace

governor::FrameOutcome run_steered(Launcher::Frame& frame, const governor::Plan& plan, Heat& heat,
                                   std::chrono::steady_clock::time_point started,
                                   std::span<std::uint8_t> picture) {
  const auto since_start = [&] { return Seconds(std::chrono::steady_clock::now() - started); };
  const auto& steps = frame.pass().steps();
  const auto began = [&] { return kernels::interval_of(steps.front().event).start; };
  governor::Milestones milestones(plan, plan.pace ? route_of(frame, plan.exit) : governor::Route{});
  const auto set_clock = [&](std::size_t from_kernel) {
    const auto mhz = milestones.gpu_mhz();
    if (!mhz) return;
    heat.set_clock(*mhz);
    frame.note_clock(from_kernel, *mhz);
  };

  set_clock(0);
  // The device has a clock of its own. The first enqueue is a moment that both clocks have.
  const Seconds first_enqueue = since_start();
  while (milestones.more()) {
    const std::size_t reached = milestones.next();
    frame.issue_up_to(reached);
    frame.issue_up_to(milestones.issued());
    const auto ended = frame.pass().wait_for(reached);
    milestones.pass(first_enqueue + (ended - kernels::queued_at(steps.front().event)),
                    ended - began());
    set_clock(reached);
  }
  if (milestones.exit() != plan.exit) frame.leave_at(milestones.exit());
  frame.finish(picture);

  governor::FrameOutcome outcome{
      .gpu_time = since_start(),
      .kernel_time = kernels::interval_of(steps.back().event).end - began()};
  outcome.host_time = std::max(outcome.gpu_time - outcome.kernel_time, Seconds(0));
  milestones.report(outcome);
  return outcome;
}

}  // namespace ebbscale::daemon
