// When a live stream's frames should have arrived, which is when their deadlines begin.
#pragma once

#include <deque>
#include <optional>

#include "daemon/engine/frames.h"

namespace ebbscale::daemon {

class DueTimes {
 public:
  // For a frame that was read `now`. `due` is on the client's clock, if it gave one.
  Instant date(Instant now, std::optional<governor::Seconds> due, governor::Seconds period);
  void note_drop(Instant now) { last_drop_ = now; }

 private:
  struct Trip {
    governor::Seconds due;
    governor::Seconds offset;  // its time on the way, plus the difference between the two clocks
  };

  governor::Seconds delay(const Trip& trip);

  std::deque<Trip> quickest_;  // each is quicker than all later ones
  std::optional<Instant> last_date_, last_drop_;
};

}  // namespace ebbscale::daemon
