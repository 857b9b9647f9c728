#include "daemon/rpc/upscale_call.h"

#include <cmath>

#include "daemon/rpc/stream_settings.h"
#include "daemon/rpc/telemetry.h"
#include "proto/limits.h"

namespace ebbscale::daemon {

void UpscaleCall::start(std::optional<grpc::Status> refusal) {
  const std::scoped_lock lock(mutex_);
  self_ = shared_from_this();
  ending_ = std::move(refusal);
  last_progress_ = steady_clock::now();
  advance();
}

bool UpscaleCall::finished() const {
  const std::scoped_lock lock(mutex_);
  return finished_;
}

Instant UpscaleCall::stalled_since() const {
  const std::scoped_lock lock(mutex_);
  return writing_ || in_flight_ == 0 ? last_progress_ : Instant::max();
}

void UpscaleCall::evict(grpc::Status status) {
  const std::scoped_lock lock(mutex_);
  if (finished_) return;
  last_progress_ = steady_clock::now();
  abandoned_ ? context_.TryCancel() : abandon(std::move(status));
}

void UpscaleCall::OnReadDone(bool ok) {
  const std::scoped_lock lock(mutex_);
  reading_ = false;
  last_progress_ = steady_clock::now();
  if (ending_) return;
  try {
    if (ok) {
      take_request();
    } else {
      ending_ = grpc::Status::OK;
    }
  } catch (const std::invalid_argument& error) {
    ending_.emplace(grpc::StatusCode::INVALID_ARGUMENT, error.what());
  }
  advance();
}

void UpscaleCall::take_request() {
  if (stream_ ? !request_.has_frame() : !request_.has_settings()) {
    throw std::invalid_argument("a stream is one message of settings, and then frames");
  }
  if (!stream_) {
    const StreamSpec spec = read_settings(request_.settings(), models_);
    frame_bytes_ = spec.format.bytes();
    live_ = spec.job.live();
    stream_ = engine_.open(spec);
    if (stream_) return;
    ending_.emplace(grpc::StatusCode::RESOURCE_EXHAUSTED, too_many_streams());
    return;
  }
  v1::Frame& frame = *request_.mutable_frame();
  require_frame_bytes(frame.pixels(), frame_bytes_);
  if (!(std::abs(frame.due_s()) < 1e12) || frame.skipped_before() > proto::most_skipped_before) {
    throw std::invalid_argument("a frame's due_s or skipped_before is out of range");
  }
  ++in_flight_;
  const auto receive = [call = shared_from_this(), timestamp = frame.timestamp(), live = live_,
                        arrived = steady_clock::now()](FrameResult result) {
    call->courier_.post(live, [=, result = std::move(result)]() mutable {
      call->on_result(timestamp, arrived, std::move(result));
    });
  };
  engine_.submit(
      *stream_,
      {std::make_shared<std::string>(std::move(*frame.mutable_pixels())), frame.after_seek(),
       frame.has_due_s() ? std::optional(governor::Seconds(frame.due_s())) : std::nullopt,
       live_ ? static_cast<int>(frame.skipped_before()) : 0, receive});
}

void UpscaleCall::on_result(std::int64_t timestamp, Instant arrived, FrameResult result) {
  const std::scoped_lock lock(mutex_);
  if (abandoned_) return;
  if (!result.error.empty()) return abandon({grpc::StatusCode::INTERNAL, result.error});
  v1::UpscaleReply& reply = replies_.emplace_back();
  reply.mutable_frame()->set_timestamp(timestamp);
  reply.mutable_frame()->set_pixels(std::move(result.pixels));
  const governor::FrameOutcome& outcome = result.outcome;
  reply.set_exit(outcome.exit);
  set_reason(result.reason, reply);
  reply.set_late(outcome.late);
  reply.set_skipped(result.skipped);
  if (outcome.gpu_mhz) reply.set_gpu_mhz(*outcome.gpu_mhz);
  for (const auto& milestone : outcome.milestones) describe(milestone, *reply.add_milestones());
  reply.set_queue_ms(Milliseconds(outcome.waited).count());
  reply.set_gpu_ms(Milliseconds(outcome.gpu_time).count());
  reply.set_total_ms(Milliseconds(steady_clock::now() - arrived).count());
  advance();
}

void UpscaleCall::OnWriteDone(bool ok) {
  const std::scoped_lock lock(mutex_);
  writing_ = false;
  replies_.pop_front();
  --in_flight_;
  last_progress_ = steady_clock::now();
  ok ? advance() : abandon(grpc::Status::CANCELLED);
}

void UpscaleCall::OnCancel() {
  const std::scoped_lock lock(mutex_);
  abandon(grpc::Status::CANCELLED);
}

void UpscaleCall::OnDone() {
  std::shared_ptr<UpscaleCall> last_owner;  // outlives the lock
  const std::scoped_lock lock(mutex_);      // until the thread that called Finish has left
  last_owner.swap(self_);
}

void UpscaleCall::close_stream() {
  if (const auto stream = std::exchange(stream_, std::nullopt)) engine_.close(*stream);
}

// Gives up the frames that are not yet done. Those that are done are still sent.
void UpscaleCall::abandon(grpc::Status status) {
  abandoned_ = true;
  close_stream();
  in_flight_ = static_cast<int>(replies_.size());
  ending_ = std::move(status);
  advance();
}

void UpscaleCall::advance() {
  if (finished_) return;
  if (!writing_ && !replies_.empty()) {
    writing_ = true;
    last_progress_ = steady_clock::now();
    StartWrite(&replies_.front());
  }
  if (!ending_ && !reading_ && in_flight_ < proto::most_frames_in_flight) {
    reading_ = true;
    StartRead(&request_);
  }
  if (ending_ && in_flight_ == 0) {
    finished_ = true;
    close_stream();
    Finish(*ending_);
  }
}

}  // namespace ebbscale::daemon
