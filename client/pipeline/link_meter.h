// Tells the link's share of a stream's time from the device's.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>

namespace ebbscale::client {

using Seconds = std::chrono::duration<double>;
using Instant = std::chrono::time_point<std::chrono::steady_clock, Seconds>;

// One frame's way to the daemon and back.
struct Trip {
  Instant due;  // when it should have been sent
  Instant sent;
  Instant received;
  Seconds in_daemon{};     // by the daemon's own clock, from arrival to reply
  Seconds on_device{};     // the part of that in which it was computed
  std::int64_t bytes = 0;  // of pixels, both ways
  bool skipped = false;
};

struct Shortfall {
  double needed_mb_per_s = 0;
  double got_mb_per_s = 0;
};

class LinkMeter {
 public:
  // In the order in which they came back.
  void add(const Trip& trip);

  // Over all the frames that were not skipped.
  Seconds time() const { return whole_.time; }
  double mb_per_s() const { return whole_.mb_per_s(); }

  // Present if the stream has fallen behind or lost frames, and the link is why.
  std::optional<Shortfall> shortfall(double fps) const;

 private:
  struct Share {
    Seconds time{};
    Seconds on_device{};
    std::int64_t bytes = 0;
    std::int64_t skipped_before = 0;

    void add(const Share& other);
    double mb_per_s() const { return 1e-6 * bytes / time.count(); }
  };

  Share whole_;
  std::deque<Share> recent_;
  Instant last_received_ = Instant::min();
  Seconds behind_{};
  std::int64_t skipped_ = 0;  // since the last frame that was not
};

}  // namespace ebbscale::client
