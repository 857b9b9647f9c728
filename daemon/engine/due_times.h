// When a live stream's frames should have arrived, which is when their deadlines begin.
#pragma once

#include <optional>

#include "daemon/engine/frames.h"

namespace ebbscale::daemon {

class DueTimes {
 public:
  // For a frame that was read `now`. `due` is on the client's clock, if it gave one.
  Instant date(Instant now, std::optional<governor::Seconds> due, governor::Seconds period);
  void note_drop(Instant now) { last_drop_ = now; }

 private:
  governor::Seconds delay(Instant now, governor::Seconds due, governor::Seconds period);

  // The quickest trip, plus the difference between the two clocks.
  std::optional<governor::Seconds> least_offset_;
  governor::Seconds delayed_for_{};
  Instant last_read_;
  std::optional<Instant> last_date_, last_drop_;
};

}  // namespace ebbscale::daemon
