#include "daemon/launch/launcher.h"

#include <algorithm>
#include <utility>

#include "kernels/launch_probe.h"

namespace ebbscale::daemon {
namespace {

using kernels::Microseconds;

// Beyond this many kinds of frame, all are forgotten. Each is learnt again from one frame.
constexpr std::size_t most_plans = 128;
// Adreno's driver resets the GPU when one batch runs for 2 s. This is about a tenth of that.
constexpr double most_batch_macs = 2e10;

}  // namespace

LaunchReport Launcher::report() const {
  const std::scoped_lock lock(mutex_);
  return {settings_.mode, tables_.table() != nullptr, last_issue_counts_, last_overhead_us_};
}

governor::FlushPlan& Launcher::plan_for(const Kind& kind) {
  if (plans_.size() >= most_plans && !plans_.contains(kind)) plans_.clear();
  return plans_.try_emplace(kind, settings_).first->second;
}

Launcher::Frame::Frame(Launcher& launcher, kernels::Lane& lane, const kernels::Network& network,
                       int exit, const kernels::FrameFormat& format,
                       std::span<const std::uint8_t> pixels, std::optional<double> gpu_mhz)
    : launcher_(launcher),
      pass_(lane, network, exit, format, pixels),
      plan_(launcher.plan_for(
          {&network, exit, format.width, format.height, format.layout, format.bit_depth})),
      gpu_mhz_(std::max(gpu_mhz.value_or(1), 1.0)) {
  plan_.prepare(launcher_.tables_.table(), gpu_mhz_);
  launcher_.tables_.frame_begins();
}

void Launcher::Frame::issue(std::size_t count) {
  int pending = 0;
  double pending_macs = 0;
  std::chrono::steady_clock::time_point first_enqueue;
  for (std::size_t left = std::min(count, pass_.remaining()); left > 0; --left) {
    const auto began = std::chrono::steady_clock::now();
    if (pending == 0) first_enqueue = began;
    pass_.enqueue(1);
    const double generation_us = Microseconds(std::chrono::steady_clock::now() - began).count();
    const auto index = static_cast<int>(times_.size());
    times_.push_back({generation_us});
    pending_macs += pass_.macs(pass_.steps()[index]);
    if (plan_.flushes_after(index, ++pending, generation_us) || left == 1 ||
        pending_macs > most_batch_macs) {
      pending_macs = 0;
      pass_.flush();
      flushes_.push_back(
          {std::exchange(pending, 0), first_enqueue, std::chrono::steady_clock::now()});
    }
  }
}

void Launcher::Frame::leave_at(int exit) {
  pass_.leave_at(exit);
  left_early_ = true;
}

void Launcher::Frame::finish(std::span<std::uint8_t> picture) {
  issue(pass_.remaining());
  pass_.finish(picture);

  const auto& steps = pass_.steps();
  Microseconds overhead =
      kernels::interval_of(steps.back().event).end - kernels::queued_at(steps.front().event);
  double ran_at_mhz = gpu_mhz_;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    if (clocks_mhz_.contains(index)) ran_at_mhz = clocks_mhz_.at(index);
    const Microseconds execution = kernels::interval_of(steps[index].event).length();
    times_[index].execution_us = execution.count() * (ran_at_mhz / gpu_mhz_);
    overhead -= execution;
  }
  if (!left_early_) plan_.learn(times_, gpu_mhz_);

  const std::scoped_lock lock(launcher_.mutex_);
  launcher_.last_issue_counts_.clear();
  for (const Flush& flush : flushes_) launcher_.last_issue_counts_.push_back(flush.kernels);
  launcher_.last_overhead_us_ = overhead.count();
}

std::vector<FlushBatch> Launcher::Frame::batches(
    std::chrono::steady_clock::time_point started) const {
  auto step = pass_.steps().begin();
  // The device has a clock of its own. The first enqueue is a moment that both clocks have.
  const auto device_start =
      kernels::queued_at(step->event) - (flushes_.front().first_enqueue - started);
  std::vector<FlushBatch> batches;
  for (const auto& [count, first_enqueue, done] : flushes_) {
    batches.push_back({count, first_enqueue - started, done - started,
                       kernels::interval_of(step->event).start - device_start,
                       kernels::interval_of(step[count - 1].event).end - device_start});
    step += count;
  }
  return batches;
}

}  // namespace ebbscale::daemon
