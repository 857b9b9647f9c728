#include "daemon/engine/stream.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "daemon/models.h"

namespace ebbscale::daemon {

std::optional<FrameResult> Stream::step(const WaitingFrame& waiting) {
  try {
    if (failed_pause_) std::rethrow_exception(std::exchange(failed_pause_, nullptr));
    if (!running_) {
      if (auto skipped = begin(waiting)) return skipped;
    }
    std::optional<FrameResult> result = running_->step();
    if (result) end(*result);
    return result;
  } catch (const std::exception& error) {
    running_.reset();
    if (session_) session_->forget();
    workshop_.heat.end_frame(spec_.job, std::nullopt);
    spdlog::warn("a frame failed: {}", error.what());
    return FrameResult{.error = error.what()};
  }
}

void Stream::pause() {
  try {
    if (running_ && !failed_pause_) running_->pause();
  } catch (const std::exception&) {
    failed_pause_ = std::current_exception();
  }
}

std::optional<FrameResult> Stream::begin(const WaitingFrame& waiting) {
  if (waiting.frame.after_seek && session_) session_->forget();  // even if this frame is skipped
  const governor::Job& job = spec_.job;
  const Instant started = steady_clock::now();
  waited_ = started - waiting.arrival;
  const auto skipped = [&](governor::Reason reason) {
    return FrameResult{
        .reason = std::move(reason), .skipped = true, .outcome = {.waited = waited_}};
  };
  const bool overdue = job.drops(waited_) && !waiting.first;
  if (const int dropped = waiting.frame.skipped_before + overdue; dropped > 0) {
    workshop_.heat.drop_frames(dropped);
  }
  if (overdue) return skipped(governor::because(governor::Cause::overdue));
  const governor::Plan plan = workshop_.heat.begin_frame(job, job.deadline_spent(waited_));
  if (plan.skip && !waiting.first) return skipped(plan.reason);

  if (!session_) session_.emplace(lane_, spec_.model->network, spec_.format);
  running_.emplace(job.stream, *session_, waiting.frame.slot, plan, started,
                   flush_plans_.try_emplace(plan.exit, workshop_.launcher.settings()).first->second,
                   workshop_);
  return std::nullopt;
}

void Stream::end(FrameResult& result) {
  running_.reset();
  governor::FrameOutcome& outcome = result.outcome;
  outcome.late = spec_.job.is_late(waited_, outcome.gpu_time + result.paused);
  outcome.waited = waited_ + result.paused;
  outcome.total_time = outcome.waited + outcome.gpu_time;
  workshop_.heat.end_frame(spec_.job, outcome);
}

}  // namespace ebbscale::daemon
