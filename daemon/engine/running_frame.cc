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

// The most that a driver may have to copy in one step.
constexpr std::size_t step_bytes = 4 << 20;

}  // namespace

RunningFrame::RunningFrame(StreamId stream, kernels::Session& session, const kernels::Slot& slot,
                           governor::Plan plan, Instant started, governor::FlushPlan& flush_plan,
                           Workshop& workshop)
    : stream_(stream),
      session_(session),
      plan_(std::move(plan)),
      started_(started),
      flush_plan_(flush_plan),
      workshop_(workshop),
      pass_(session, plan_.exit, slot),
      feed_(pass_, session.network().family(), flush_plan, workshop.speeds, workshop.compute_units),
      gpu_mhz_(
          std::max((plan_.gpu_mhz ? plan_.gpu_mhz : workshop.heat.gpu_mhz()).value_or(1), 1.0)),
      milestones_(plan_, plan_.pace ? route() : governor::Route{}) {
  flush_plan_.prepare(workshop_.launcher.tables().table(), gpu_mhz_);
  set_clock();
  workshop_.launcher.tables().frame_begins();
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

void RunningFrame::set_clock() {
  if (const auto mhz = milestones_.gpu_mhz()) {
    workshop_.heat.set_clock(stream_, clocks_mhz_[feed_.done()] = *mhz);
  }
}

std::optional<FrameResult> RunningFrame::step() {
  if (paused_at_) resume();
  if (pass_.upload(step_bytes) || launch_more() || download_more()) return std::nullopt;
  return finish();
}

void RunningFrame::pause() {
  while (!feed_.idle()) wait();
  if (!paused_at_) paused_at_ = steady_clock::now();
}

void RunningFrame::resume() {
  const Seconds time = steady_clock::now() - *std::exchange(paused_at_, std::nullopt);
  paused_ += time;
  if (!pass_.events().empty() && pass_.remaining() > 0) paused_among_kernels_ += time;
  set_clock();
}

// This and download_more() do a step's worth of their stage, and return whether there is more.
bool RunningFrame::launch_more() {
  if (milestones_.more()) feed_.fill(milestones_.next());
  feed_.fill(milestones_.more() ? milestones_.issued() : pass_.launches().size());
  // The download waits for the last batches.
  if (pass_.remaining() == 0 && !milestones_.more()) return false;
  wait();
  return true;
}

void RunningFrame::wait() {
  const std::size_t reached = milestones_.more() ? milestones_.next() : pass_.launches().size();
  const auto ended = feed_.wait(reached);
  if (!milestones_.more() || feed_.done() < reached) return;
  // The device has a clock of its own. The first enqueue is a moment that both clocks have.
  const auto& first = pass_.events().front();
  milestones_.pass(feed_.flushes().front().first_enqueue - started_ + (ended - queued_at(first)),
                   ended - interval_of(first).start - paused_among_kernels_);
  set_clock();
  if (milestones_.exit() != plan_.exit) pass_.leave_at(milestones_.exit());
}

bool RunningFrame::download_more() {
  const bool more = pass_.download(step_bytes);
  if (!shown_mhz_ && milestones_.gpu_mhz()) shown_mhz_ = workshop_.heat.shown_mhz();
  return more;
}

FrameResult RunningFrame::finish() {
  feed_.retire_all();
  profile();
  const auto& events = pass_.events();
  governor::FrameOutcome outcome{
      .gpu_time = steady_clock::now() - started_ - paused_,
      .kernel_time = interval_of(events.back()).end - interval_of(events.front()).start,
      .shown_mhz = shown_mhz_};
  outcome.kernel_time = std::max(outcome.kernel_time - paused_among_kernels_, Seconds(0));
  outcome.host_time = std::max(outcome.gpu_time - outcome.kernel_time, Seconds(0));
  milestones_.report(outcome);
  return {.reason = outcome.exit == plan_.exit ? plan_.reason
                                               : governor::because(governor::Cause::left_early),
          .outcome = outcome,
          .paused = paused_,
          .batches = batches(),
          .rest_until = started_ + ticks(plan_.period)};
}

void RunningFrame::profile() {
  const auto& events = pass_.events();
  Microseconds overhead =
      interval_of(events.back()).end - queued_at(events.front()) - paused_among_kernels_;
  std::vector<governor::KernelTime> times(pass_.launches().size());
  double ran_at_mhz = gpu_mhz_;
  for (const auto& [launch, rows, generation_us, execution] : feed_.pieces()) {
    if (clocks_mhz_.contains(launch)) ran_at_mhz = clocks_mhz_.at(launch);
    times[launch].generation_us += generation_us;
    times[launch].execution_us += Microseconds(execution).count() * (ran_at_mhz / gpu_mhz_);
    overhead -= execution;
  }
  if (milestones_.exit() == plan_.exit) flush_plan_.learn(std::move(times), gpu_mhz_);

  std::vector<int> issue_counts;
  issue_counts.reserve(feed_.flushes().size());
  for (const LaunchFeed::Flush& flush : feed_.flushes()) issue_counts.push_back(flush.pieces);
  workshop_.launcher.note_frame(std::move(issue_counts), overhead.count());
}

std::vector<FlushBatch> RunningFrame::batches() const {
  auto event = pass_.events().begin();
  const auto device_start = queued_at(*event) - (feed_.flushes().front().first_enqueue - started_);
  std::vector<FlushBatch> batches;
  for (const auto& [count, first_enqueue, done] : feed_.flushes()) {
    batches.push_back({count, first_enqueue - started_, done - started_,
                       interval_of(*event).start - device_start,
                       interval_of(event[count - 1]).end - device_start});
    event += count;
  }
  return batches;
}

}  // namespace ebbscale::daemon
