#include "daemon/engine/frame_runner.h"

#include <spdlog/spdlog.h>

#include <array>

#include "daemon/engine/steered_frame.h"

namespace ebbscale::daemon {

governor::Seconds slowest_time(const StreamSpec& spec) {
  const double macs_per_second = spec.model->network.family().name() == "plain" ? 1e8 : 1e9;
  const int exit = spec.job.pinned_exit.value_or(spec.job.deepest_exit());
  return governor::Seconds(spec.job.exits[exit - 1].macs_per_pixel *
                           static_cast<double>(spec.job.pixels) / macs_per_second);
}

FrameResult FrameRunner::run(const StreamSpec& spec, const WaitingFrame& frame) {
  const auto started = Clock::now();
  const governor::Seconds waited = started - frame.arrival;
  // Only a live frame's deadline runs while it waits.
  const governor::Seconds spent = spec.job.live() ? waited : governor::Seconds(0);
  const governor::Seconds deadline = spec.job.deadline().value_or(governor::Seconds::max());
  if (spent >= deadline && !spec.job.pinned_exit && !frame.first) {
    heat_.drop_frame();
    return {.reason = "it fell due before it could begin",
            .skipped = true,
            .outcome = {.waited = waited}};
  }
  try {
    const governor::Plan plan = heat_.begin_frame(spec.job, spent);
    FrameResult result{
        .reason = plan.reason, .skipped = plan.skip && !frame.first, .outcome = {.waited = waited}};
    if (result.skipped) return result;
    result.rest_until = started + ticks(plan.period);
    result.pixels.resize(spec.format.doubled().bytes());
    Launcher::Frame launched(
        launcher_, lane_, spec.model->network, plan.exit, spec.format,
        {reinterpret_cast<const std::uint8_t*>(frame.pixels->data()), frame.pixels->size()},
        plan.gpu_mhz ? plan.gpu_mhz : heat_.gpu_mhz());
    governor::FrameOutcome& outcome = result.outcome;
    outcome =
        run_steered(launched, plan, heat_, started,
                    {reinterpret_cast<std::uint8_t*>(result.pixels.data()), result.pixels.size()});
    result.batches = launched.batches(started);
    outcome.waited = waited;
    outcome.total_time = waited + outcome.gpu_time;
    outcome.late = spent + outcome.gpu_time > deadline;
    if (outcome.exit != plan.exit) result.reason = "left at a milestone, for the deadline";
    heat_.end_frame(spec.job, outcome);
    return result;
  } catch (const std::exception& error) {
    heat_.end_frame(spec.job, std::nullopt);
    spdlog::warn("a frame failed: {}", error.what());
    return {.error = error.what()};
  }
}

bool FrameRunner::works(const Model& model) {
  std::array<std::uint8_t, 4> picture{};
  try {
    kernels::FramePass(lane_, model.network, 1, {1, 1}, std::span(picture).first(1))
        .finish(picture);
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace ebbscale::daemon
