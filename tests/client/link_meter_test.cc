#include "client/pipeline/link_meter.h"

#include <cmath>

#include "tests/support/catch.h"

namespace ebbscale::client {
namespace {

constexpr double fps = 25;
constexpr std::int64_t frame_bytes = 4'000'000;  // so the stream needs 100 MB/s

// A live stream with three frames in flight, through a device and then a link.
struct Stream {
  double device_s = 0.01;
  double link_s = 0.002;
  double source_s = 0;
  double stall_s = 0;  // of the link, at one frame
  bool blamed = false;
  LinkMeter meter;

  Stream& run() {
    std::deque<double> received_s(3);
    double computed_s = 0;
    for (int i = 0; i < 100; ++i) {
      const double sent_s = std::max({i / fps, i * source_s, received_s.front()});
      computed_s = std::max(computed_s, sent_s) + device_s;
      received_s.push_back(std::max(computed_s, received_s.back()) + link_s +
                           (i == 50 ? stall_s : 0));
      received_s.pop_front();
      meter.add({Instant(Seconds(i / fps)), Instant(Seconds(sent_s)),
                 Instant(Seconds(received_s.back())), Seconds(computed_s - sent_s),
                 Seconds(device_s), frame_bytes});
      blamed |= meter.shortfall(fps).has_value();
    }
    return *this;
  }
};

}  // namespace

TEST_CASE("a full link's rate is found, though frames queue on it") {
  const LinkMeter meter = Stream{.link_s = 0.1}.run().meter;
  const Shortfall rates = meter.shortfall(fps).value_or(Shortfall{});
  CHECK(std::lround(rates.needed_mb_per_s) == 100);
  CHECK(std::lround(rates.got_mb_per_s) == 40);
  CHECK(std::lround(meter.mb_per_s()) == 40);
}

TEST_CASE("replies that pile up while the client is stopped do not flatter the link") {
  LinkMeter meter;
  for (const double received_s : {0.1, 0.2, 0.9, 0.9, 0.9, 1.0}) {
    meter.add({.received = Instant(Seconds(received_s)), .bytes = frame_bytes});
  }
  CHECK(std::lround(meter.shortfall(fps).value_or(Shortfall{}).got_mb_per_s) == 40);
}

TEST_CASE("a link that keeps up only because frames are skipped is blamed too") {
  LinkMeter meter;
  for (int frame = 0; frame < 100; ++frame) {
    const Instant due(Seconds(frame / fps));
    meter.add(frame % 3 == 0 ? Trip{due, due, due + Seconds(0.1), {}, {}, frame_bytes}
                             : Trip{.due = due, .sent = due, .skipped = true});
  }
  CHECK(std::lround(meter.shortfall(fps).value_or(Shortfall{}).got_mb_per_s) == 40);
}

TEST_CASE("a slow device's queue is not the link's time") {
  const Stream stream = Stream{.device_s = 0.2}.run();
  CHECK(std::lround(stream.meter.mb_per_s()) == 2000);
  CHECK_FALSE(stream.blamed);
}

TEST_CASE("the link is blamed only if it is what holds the stream back") {
  CHECK(Stream{.link_s = 0.05}.run().blamed);
  CHECK_FALSE(Stream{.link_s = 0.039}.run().blamed);
  CHECK_FALSE(Stream{.source_s = 0.2}.run().blamed);
  CHECK_FALSE(Stream{.stall_s = 30}.run().blamed);
  CHECK_FALSE(Stream{.device_s = 0.2, .link_s = 0.05}.run().blamed);
}

}  // namespace ebbscale::client
