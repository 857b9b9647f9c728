#include "daemon/engine/stream.h"

#include <spdlog/spdlog.h>

#include "daemon/engine/running_frame.h"
#include "daemon/models.h"

namespace ebbscale::daemon {

FrameResult Stream::run(const WaitingFrame& waiting) {
  if (waiting.frame.after_seek && session_) session_->forget();  // even if this frame is skipped
  const governor::Job& job = spec_.job;
  const Instant started = steady_clock::now();
  const governor::Seconds waited = started - waiting.arrival;
  if (job.drops(waited) && !waiting.first) {
    heat_.drop_frame();
    return {.reason = "it fell due before it could begin",
            .skipped = true,
            .outcome = {.waited = waited}};
  }
  try {
    const governor::Plan plan = heat_.begin_frame(job, job.deadline_spent(waited));
    FrameResult result{.reason = plan.reason,
                       .skipped = plan.skip && !waiting.first,
                       .outcome = {.waited = waited}};
    if (result.skipped) return result;
    result.rest_until = started + ticks(plan.period);
    compute(waiting.frame, plan, started, result);
    governor::FrameOutcome& outcome = result.outcome;
    outcome.waited = waited;
    outcome.total_time = waited + outcome.gpu_time;
    outcome.late = job.is_late(waited, outcome.gpu_time);
    if (outcome.exit != plan.exit) result.reason = "left at a milestone, for the deadline";
    heat_.end_frame(job, outcome);
    return result;
  } catch (const std::exception& error) {
    if (session_) session_->forget();
    heat_.end_frame(job, std::nullopt);
    spdlog::warn("a frame failed: {}", error.what());
    return {.error = error.what()};
  }
}

void Stream::compute(const Frame& frame, const governor::Plan& plan, Instant started,
                     FrameResult& result) {
  if (!session_) session_.emplace(lane_, spec_.model->network, spec_.format);
  result.pixels.resize(spec_.format.doubled().bytes());
  RunningFrame running(
      *session_,
      {reinterpret_cast<const std::uint8_t*>(frame.pixels->data()), frame.pixels->size()}, plan,
      flush_plans_.try_emplace(plan.exit, launcher_.settings()).first->second, launcher_, heat_);
  result.outcome = running.run(
      started, {reinterpret_cast<std::uint8_t*>(result.pixels.data()), result.pixels.size()});
  result.batches = running.batches(started);
}

}  // namespace ebbscale::daemon
