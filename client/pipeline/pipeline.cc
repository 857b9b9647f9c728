#include "client/pipeline/pipeline.h"

#include <future>

#include "client/media/transparency.h"
#include "client/pipeline/in_flight.h"
#include "client/pipeline/planes.h"

namespace ebbscale::client {
namespace {

void send_all(Source& source, const Planes& planes, FrameStream& stream, InFlight& in_flight,
              bool live, bool keeps_alpha) {
  v1::UpscaleRequest request;
  std::optional<Instant> time_zero;
  while (std::optional<Source::Item> item = source.next()) {
    const Frame* frame = std::get_if<Frame>(&*item);
    if (frame) {
      if (keeps_alpha) spread_into_transparency(**frame);
      request.mutable_frame()->set_timestamp((*frame)->pts);
      planes.pack(**frame, *request.mutable_frame()->mutable_pixels());
    }
    Instant due = std::chrono::steady_clock::now();
    if (frame && live) {
      const Seconds time((*frame)->pts * av_q2d(source.video().time_base));
      if (!time_zero) time_zero = due - time;
      due = *time_zero + time;
    }
    // Queued first, so that if the send fails the receiver asks for the frame and learns why.
    const auto held = in_flight.push(std::move(*item), due, std::ssize(request.frame().pixels()));
    if (!held || (frame && !stream.send(request))) return;
    if (time_zero) *time_zero += *held;
  }
}

// A thread of its own keeps the link moving while the encoder works, and so times it truly.
void receive_all(InFlight& in_flight, FrameStream& stream) {
  while (in_flight.await_reply()) {
    v1::UpscaleReply reply;
    stream.receive(reply);
    in_flight.answer(std::move(reply));
  }
}

void write_all(InFlight& in_flight, Planes& planes, Sink& sink, AVRational time_base,
               const FrameObserver& observe) {
  std::string picture;
  std::int64_t first_pts = INT64_MAX;
  while (std::optional<InFlight::Entry> entry = in_flight.pop()) {
    auto& [item, trip, reply] = *entry;
    if (const Packet* packet = std::get_if<Packet>(&item)) {
      sink.write(*packet);
      continue;
    }
    AVFrame& sent = *std::get<Frame>(item);
    if (reply.frame().timestamp() != sent.pts) {
      throw std::runtime_error("the daemon answered out of order; is it another version?");
    }
    if (!reply.skipped()) picture.swap(*reply.mutable_frame()->mutable_pixels());
    sink.write(planes.unpack(picture, sent));
    first_pts = std::min(first_pts, sent.pts);
    observe(reply, trip, (sent.pts + duration_of(sent) - first_pts) * av_q2d(time_base));
  }
}

// Runs `work` on a new thread, and then `afterwards`, whether or not it threw.
std::future<void> start(std::function<void()> work, std::function<void()> afterwards) {
  return std::async(std::launch::async,
                    [work = std::move(work), afterwards = std::move(afterwards)] {
                      try {
                        work();
                      } catch (...) {
                        afterwards();
                        throw;
                      }
                      afterwards();
                    });
}

}  // namespace

void run_pipeline(Source& source, FrameStream& stream, Sink& sink, bool live,
                  const FrameObserver& observe) {
  Planes planes(source.video());
  const bool keeps_alpha = source.video().working.alpha() && sink.video().format().alpha();
  InFlight in_flight;
  std::future<void> sender;
  std::future<void> receiver;
  try {
    sender = start([&] { send_all(source, planes, stream, in_flight, live, keeps_alpha); },
                   [&] { in_flight.end(); });
    receiver = start([&] { receive_all(in_flight, stream); }, [&] { in_flight.abandon(); });
    write_all(in_flight, planes, sink, source.video().time_base, observe);
    receiver.get();
  } catch (...) {
    // The other threads may be waiting on any of the three, and the futures wait for the threads.
    source.cancel();
    in_flight.abandon();
    stream.cancel();
    throw;
  }
  sender.get();
  stream.finish();
}

}  // namespace ebbscale::client
