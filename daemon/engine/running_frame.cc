#include "daemon/engine/running_frame.h"

#include <algorithm>
#include <utility>

#include "kernels/network/launch_probe.h"

namespace ebbscale::daemon {
namespace {

using governor::Seconds;
using kernels::interval_of;
using kernels::Microseconds;
using kernels::queued_at;

// Adreno's driver resets the GPU when one batch runs for 2 s. This is about a tenth of that.
constexpr double most_batch_macs = 2e10;

}  // namespace

RunningFrame::RunningFrame(kernels::Session& session, std::span<const std::uint8_t> pixels,
                           const governor::Plan& plan, governor::FlushPlan& flush_plan,
                           Launcher& launcher, Heat& heat)
    : session_(session),
      plan_(plan),
      flush_plan_(flush_plan),
      launcher_(launcher),
      heat_(heat),
      pass_(session, plan.exit, pixels),
      gpu_mhz_(std::max((plan.gpu_mhz ? plan.gpu_mhz : heat.gpu_mhz()).value_or(1), 1.0)) {
  flush_plan_.prepare(launcher_.tables().table(), gpu_mhz_);
  launcher_.tables().frame_begins();
}

governor::FrameOutcome RunningFrame::run(Instant started, std::span<std::uint8_t> picture) {
  const auto& events = pass_.events();
  const auto began = [&] { return interval_of(events.front()).start; };
  governor::Milestones milestones(plan_, plan_.pace ? route() : governor::Route{});
  set_clock(milestones.gpu_mhz(), 0);
  // The device has a clock of its own. The first enqueue is a moment that both clocks have.
  const Seconds first_enqueue = steady_clock::now() - started;
  while (milestones.more()) {
    const std::size_t reached = milestones.next();
    issue_up_to(reached);
    issue_up_to(milestones.issued());
    const auto ended = pass_.wait_for(reached);
    milestones.pass(first_enqueue + (ended - queued_at(events.front())), ended - began());
    set_clock(milestones.gpu_mhz(), reached);
  }
  pass_.leave_at(milestones.exit());
  issue_up_to(pass_.launches().size());
  pass_.finish(picture);
  profile(milestones.exit() == plan_.exit);

  governor::FrameOutcome outcome{.gpu_time = steady_clock::now() - started,
                                 .kernel_time = interval_of(events.back()).end - began()};
  outcome.host_time = std::max(outcome.gpu_time - outcome.kernel_time, Seconds(0));
  milestones.report(outcome);
  return outcome;
}

// By the kernels' measured times; until there are some, by their multiply-adds.
governor::Route RunningFrame::route() const {
  governor::Route route;
  for (const governor::KernelTime& kernel : flush_plan_.profile(gpu_mhz_))
    route.costs.push_back(kernel.execution_us);
  if (route.costs.empty()) {
    for (const kernels::Launch& launch : pass_.launches()) route.costs.push_back(launch.macs);
  }
  for (int nearer = 1; nearer < plan_.exit; ++nearer) {
    route.shared.push_back(session_.shared_launches(plan_.exit, nearer));
  }
  return route;
}

void RunningFrame::set_clock(std::optional<double> gpu_mhz, std::size_t from_launch) {
  if (gpu_mhz) heat_.set_clock(clocks_mhz_[from_launch] = *gpu_mhz);
}

// It ends with a flush.
void RunningFrame::issue_up_to(std::size_t launches) {
  int pending = 0;
  double pending_macs = 0;
  Instant first_enqueue;
  for (std::size_t index = times_.size(); index < launches; ++index) {
    const Instant began = steady_clock::now();
    if (pending == 0) first_enqueue = began;
    pass_.enqueue(1);
    const double generation_us = Microseconds(steady_clock::now() - began).count();
    times_.push_back({generation_us});
    pending_macs += pass_.launches()[index].macs;
    if (flush_plan_.flushes_after(static_cast<int>(index), ++pending, generation_us) ||
        index + 1 == launches || pending_macs > most_batch_macs) {
      pending_macs = 0;
      pass_.flush();
      flushes_.push_back({std::exchange(pending, 0), first_enqueue, steady_clock::now()});
    }
  }
}

void RunningFrame::profile(bool reached_planned_exit) {
  const auto& events = pass_.events();
  Microseconds overhead = interval_of(events.back()).end - queued_at(events.front());
  double ran_at_mhz = gpu_mhz_;
  for (std::size_t index = 0; index < events.size(); ++index) {
    if (clocks_mhz_.contains(index)) ran_at_mhz = clocks_mhz_.at(index);
    const Microseconds execution = interval_of(events[index]).length();
    times_[index].execution_us = execution.count() * (ran_at_mhz / gpu_mhz_);
    overhead -= execution;
  }
  if (reached_planned_exit) flush_plan_.learn(times_, gpu_mhz_);

  std::vector<int> issue_counts;
  issue_counts.reserve(flushes_.size());
  for (const Flush& flush : flushes_) issue_counts.push_back(flush.kernels);
  launcher_.note_frame(std::move(issue_counts), overhead.count());
}

std::vector<FlushBatch> RunningFrame::batches(Instant started) const {
  auto event = pass_.events().begin();
  const auto device_start = queued_at(*event) - (flushes_.front().first_enqueue - started);
  std::vector<FlushBatch> batches;
  for (const auto& [count, first_enqueue, done] : flushes_) {
    batches.push_back({count, first_enqueue - started, done - started,
                       interval_of(*event).start - device_start,
                       interval_of(event[count - 1]).end - device_start});
    event += count;
  }
  return batches;
}

}  // namespace ebbscale::daemon
