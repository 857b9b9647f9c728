#include "client/pipeline/pipeline.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>

#include "client/pipeline/planes.h"
#include "client/terminal/interrupt.h"
#include "proto/ebbscale.pb.h"

namespace ebbscale::client {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// What has been read but not yet written, in file order. Its bound is the pipeline's memory bound.
class InFlight {
 public:
  // Waits for room. False once closed.
  bool push(Source::Item item) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock,
                  [&] { return closed_ || (frames_ < most_frames && items_.size() < most_items); });
    if (closed_) return false;
    frames_ += std::holds_alternative<Frame>(item);
    items_.push_back(std::move(item));
    changed_.notify_all();
    return true;
  }

  // Waits for an item. Absent once closed and empty.
  std::optional<Source::Item> pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || !items_.empty(); });
    if (items_.empty()) return std::nullopt;
    Source::Item item = std::move(items_.front());
    items_.pop_front();
    frames_ -= std::holds_alternative<Frame>(item);
    changed_.notify_all();
    return item;
  }

  // Ends early once closed or interrupted.
  void sleep_until(std::chrono::time_point<Clock, Seconds> time) {
    std::unique_lock lock(mutex_);
    while (!closed_ && !interrupted() && Clock::now() < time) {
      changed_.wait_for(lock, std::min<Seconds>(time - Clock::now(), Seconds(0.1)));
    }
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  static constexpr int most_frames = 3;
  static constexpr std::size_t most_items = 1024;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Source::Item> items_;
  int frames_ = 0;
  bool closed_ = false;
};

void send_all(Source& source, const Planes& planes, FrameStream& stream, InFlight& in_flight,
              bool live) {
  v1::UpscaleRequest request;
  std::optional<std::chrono::time_point<Clock, Seconds>> time_zero;
  while (std::optional<Source::Item> item = source.next()) {
    const Frame* frame = std::get_if<Frame>(&*item);
    if (frame) {
      request.mutable_frame()->set_timestamp((*frame)->pts);
      planes.pack(**frame, *request.mutable_frame()->mutable_pixels());
    }
    if (frame && live) {
      const Seconds time((*frame)->pts * av_q2d(source.video().time_base));
      if (!time_zero) time_zero = Clock::now() - time;
      in_flight.sleep_until(*time_zero + time);
    }
    // Queued first, so that if the send fails the receiver asks for the frame and learns why.
    if (!in_flight.push(std::move(*item)) || (frame && !stream.send(request))) return;
  }
}

void receive_all(InFlight& in_flight, FrameStream& stream, Planes& planes, Sink& sink,
                 AVRational time_base, const FrameObserver& observe) {
  v1::UpscaleReply reply;
  std::string picture;
  std::int64_t first_pts = INT64_MAX;
  while (const std::optional<Source::Item> item = in_flight.pop()) {
    if (const Packet* packet = std::get_if<Packet>(&*item)) {
      sink.write(*packet);
      continue;
    }
    AVFrame& sent = *std::get<Frame>(*item);
    stream.receive(reply);
    if (reply.frame().timestamp() != sent.pts) {
      throw std::runtime_error("the daemon answered out of order; is it another version?");
    }
    if (!reply.skipped()) picture.swap(*reply.mutable_frame()->mutable_pixels());
    sink.write(planes.unpack(picture, sent));
    first_pts = std::min(first_pts, sent.pts);
    observe(reply, (sent.pts + duration_of(sent) - first_pts) * av_q2d(time_base));
  }
}

}  // namespace

void run_pipeline(Source& source, FrameStream& stream, Sink& sink, bool live,
                  const FrameObserver& observe) {
  Planes planes(source.video());
  InFlight in_flight;
  std::future<void> sender = std::async(std::launch::async, [&] {
    try {
      send_all(source, planes, stream, in_flight, live);
    } catch (...) {
      in_flight.close();
      throw;
    }
    in_flight.close();
  });
  try {
    receive_all(in_flight, stream, planes, sink, source.video().time_base, observe);
  } catch (...) {
    // The sender may be waiting on any of the three, and the future waits for the sender.
    source.cancel();
    in_flight.close();
    stream.cancel();
    throw;
  }
  sender.get();
  stream.finish();
}

}  // namespace ebbscale::client
