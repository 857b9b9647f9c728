#include "client/pipeline/pipeline.h"

#include <future>
#include <utility>

#include "client/media/transparency.h"
#include "client/pipeline/in_flight.h"
#include "client/pipeline/live_clock.h"
#include "client/pipeline/planes.h"

namespace ebbscale::client {
namespace {

constexpr Seconds sought_within{0.1}, until_idle{3600};

// There is always a slot: `in_flight` has at most three, the writer two, and its sink one.
bool send(const AVFrame& frame, v1::Frame message, const Planes& planes, FrameStream& stream) try {
  planes.pack(frame, {stream.acquire(), stream.format().bytes()});
  return stream.submit(std::move(message));
} catch (...) {
  stream.cancel();  // or the receiver would wait for this frame
  throw;
}

void send_all(Source& source, const Planes& planes, FrameStream& stream, InFlight& in_flight,
              const v1::StreamSettings& settings, const Viewer* viewer) {
  using std::chrono::steady_clock;
  const bool live = settings.live_fps() > 0, may_skip = live && settings.exit() == 0;
  LiveClock clock;
  const Instant began = steady_clock::now();
  Seconds reading{};
  Seconds patience = Seconds::max();  // the first frame has no picture before it to repeat
  int skipped = 0;
  std::optional<Seconds> first_time;
  while (!viewer || !(viewer->left() || viewer->pace_changed())) {
    const Instant since = steady_clock::now();
    std::optional<Source::Item> item = source.next();
    if (!item) return;
    // It stays in `in_flight` until it has been answered.
    AVFrame* frame = std::holds_alternative<Frame>(*item) ? std::get<Frame>(*item).get() : nullptr;
    if (frame && source.video().working.alpha()) spread_into_transparency(*frame);
    Instant due = steady_clock::now();
    reading += due - since;
    if (frame && live) {
      const Seconds time(frame->pts * av_q2d(source.video().time_base));
      due = clock.due(time / (viewer ? viewer->speed : 1), std::exchange(reading, {}), due);
      if (!first_time) first_time = time;
      // One of these is the frame that the viewer sought, so none may become overdue.
      if (viewer && time - *first_time < sought_within) {
        clock.hold(until_idle);
        due += until_idle;
      }
    }
    // Queued first, so that if the send fails the receiver asks for the frame and learns why.
    const auto pushed = in_flight.push(std::move(*item), due, patience);
    if (!pushed) return;
    clock.hold(pushed->held);
    skipped += pushed->skipped;
    if (!frame || pushed->skipped) continue;
    v1::Frame message;
    message.set_timestamp(frame->pts);
    if (live) message.set_due_s((due + pushed->held - began).count());
    message.set_skipped_before(std::min(std::exchange(skipped, 0), proto::most_skipped_before));
    if (!send(*frame, std::move(message), planes, stream)) return;
    if (may_skip) patience = live_allowance(settings);
  }
}

// A thread of its own keeps the link moving while the encoder works, and so times it truly.
void receive_all(InFlight& in_flight, FrameStream& stream) {
  while (in_flight.await_reply()) in_flight.answer(stream.receive());
}

// False if the viewer left first.
bool write_all(InFlight& in_flight, Planes& planes, Sink& sink, AVRational time_base,
               const FrameObserver& observe, const Viewer* viewer) {
  Picture shown;
  std::int64_t first_pts = INT64_MAX;
  while (std::optional<InFlight::Entry> entry = in_flight.pop()) {
    if (viewer && viewer->left()) return false;
    auto& [item, trip, reply, picture] = *entry;
    if (const Packet* packet = std::get_if<Packet>(&item)) {
      sink.write(*packet);
      continue;
    }
    AVFrame& sent = *std::get<Frame>(item);
    if (picture) shown = std::move(picture);
    sink.write(planes.unpack(shown, sent, sink.video().takes_any_rows()));
    first_pts = std::min(first_pts, sent.pts);
    observe(reply, trip, (sent.pts + duration_of(sent) - first_pts) * av_q2d(time_base));
  }
  return true;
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

Seconds live_allowance(const v1::StreamSettings& settings) {
  constexpr Seconds unnoticed{0.1};
  const Seconds period(1 / settings.live_fps()), deadline(settings.deadline_ms() / 1000);
  return std::max((deadline > Seconds(0) ? deadline : period) + 2 * period, unnoticed);
}

void run_pipeline(Source& source, FrameStream& stream, const v1::StreamSettings& settings,
                  Sink& sink, const FrameObserver& observe, const Viewer* viewer) {
  Planes planes(source.video());
  InFlight in_flight(/*eager=*/viewer != nullptr);
  std::future<void> sender;
  std::future<void> receiver;
  try {
    sender = start([&] { send_all(source, planes, stream, in_flight, settings, viewer); },
                   [&] { in_flight.end(); });
    receiver = start([&] { receive_all(in_flight, stream); }, [&] { in_flight.abandon(); });
    if (!write_all(in_flight, planes, sink, source.video().time_base, observe, viewer)) {
      in_flight.abandon();
      stream.cancel();
      return;
    }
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
