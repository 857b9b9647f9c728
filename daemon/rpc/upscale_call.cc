#include "daemon/rpc/upscale_call.h"

#include <cmath>

#include "daemon/rpc/stream_settings.h"
#include "daemon/rpc/telemetry.h"
#include "proto/limits.h"

namespace ebbscale::daemon {
namespace {

grpc::Status out_of_memory() { return {grpc::StatusCode::INTERNAL, "the daemon is out of memory"}; }

}  // namespace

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
  request_waits_ = ok;
  if (!ok) ending_ = grpc::Status::OK;
  advance();
}

void UpscaleCall::take_request() {
  try {
    if (request_.has_settings()) {
      open_stream();
    } else if (request_.has_frame() && stream_) {
      submit_frame();
    } else {
      throw std::invalid_argument("a stream is a message of settings, and then frames");
    }
  } catch (const std::invalid_argument& error) {
    ending_.emplace(grpc::StatusCode::INVALID_ARGUMENT, error.what());
  } catch (const std::bad_alloc&) {
    ending_ = out_of_memory();
  }
}

void UpscaleCall::open_stream() {
  const v1::StreamSettings& settings = request_.settings();
  StreamSpec spec = read_settings(settings, served_.models);
  v1::UpscaleReply reply;
  carrier_.emplace(spec.format, settings.transport(), served_.shared_memory,
                   *reply.mutable_opened());
  spec.format = carrier_->format();
  live_ = spec.job.live();
  stream_ = stream_ ? served_.engine.reopen(*stream_, spec) : served_.engine.open(spec);
  if (!stream_) {
    ending_.emplace(grpc::StatusCode::RESOURCE_EXHAUSTED, too_many_streams());
  } else if (settings.transport() != v1::TRANSPORT_UNSPECIFIED) {
    ++in_flight_;
    replies_.push_back({std::move(reply)});
  }
}

void UpscaleCall::submit_frame() {
  const v1::Frame& frame = request_.frame();
  if (!(std::abs(frame.due_s()) < 1e12) || frame.skipped_before() > proto::most_skipped_before) {
    throw std::invalid_argument("a frame's due_s or skipped_before is out of range");
  }
  submitted_.push_back(carrier_->take(frame));
  ++in_flight_;
  const auto receive = [call = shared_from_this(), timestamp = frame.timestamp(), live = live_,
                        arrived = last_progress_](FrameResult result) {
    call->courier_.post(
        live, [=, result = std::move(result)] { call->on_result(timestamp, arrived, result); });
  };
  served_.engine.submit(
      *stream_, {*submitted_.back(), frame.after_seek(),
                 frame.has_due_s() ? std::optional(governor::Seconds(frame.due_s())) : std::nullopt,
                 live_ ? static_cast<int>(frame.skipped_before()) : 0, receive});
}

void UpscaleCall::on_result(std::int64_t timestamp, Instant arrived, const FrameResult& result) {
  const std::scoped_lock lock(mutex_);
  if (abandoned_) return;
  if (!result.error.empty()) return abandon({grpc::StatusCode::INTERNAL, result.error});
  v1::UpscaleReply& reply = replies_.emplace_back(Reply{.slot = submitted_.front()}).message;
  submitted_.pop_front();
  reply.mutable_frame()->set_timestamp(timestamp);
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
  if (const auto stream = std::exchange(stream_, std::nullopt)) served_.engine.close(*stream);
}

// Gives up the frames that are not yet done. Those that are done are still sent.
void UpscaleCall::abandon(grpc::Status status) {
  abandoned_ = true;
  close_stream();
  submitted_.clear();
  in_flight_ = static_cast<int>(replies_.size());
  ending_ = std::move(status);
  advance();
}

void UpscaleCall::write_reply() {
  auto& [message, slot] = replies_.front();
  try {
    if (slot) carrier_->give(std::exchange(slot, nullptr), message);
  } catch (const std::bad_alloc&) {
    replies_.clear();
    return abandon(out_of_memory());
  }
  writing_ = true;
  last_progress_ = steady_clock::now();
  StartWrite(&message);
}

void UpscaleCall::advance() {
  if (finished_) return;
  // New settings wait until the frames before them have left their slots.
  if (request_waits_ && !ending_ && (in_flight_ == 0 || !request_.has_settings())) {
    request_waits_ = false;
    take_request();
  }
  if (!writing_ && !replies_.empty()) write_reply();
  if (!ending_ && !reading_ && !request_waits_ && in_flight_ < proto::most_frames_in_flight) {
    reading_ = true;
    StartRead(&request_);
  }
  if (ending_ && in_flight_ == 0 && !finished_) {
    finished_ = true;
    close_stream();
    carrier_.reset();
    Finish(*ending_);
  }
}

}  // namespace ebbscale::daemon
