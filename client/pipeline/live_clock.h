// When each frame of a live stream is due to be sent.
#pragma once

#include <algorithm>
#include <optional>

#include "client/pipeline/link_meter.h"

namespace ebbscale::client {

class LiveClock {
 public:
  // For the frame at that time of the video, which the source took `reading` to give.
  Instant due(Seconds time, Seconds reading, Instant now) {
    if (!time_zero_) time_zero_ = now - time;
    // A source that is late puts off this frame and all the rest. Its time counts twice, so that
    // skipping makes up for a backlog however slow the source is.
    last_due_ = std::max(*time_zero_ + time, std::min(now, last_due_ + 2 * reading));
    time_zero_ = last_due_ - time;
    return last_due_;
  }
  // The video stood still for that long, as when a player is paused.
  void hold(Seconds time) {
    if (!time_zero_) return;
    *time_zero_ += time;
    last_due_ += time;
  }

 private:
  std::optional<Instant> time_zero_;
  Instant last_due_;
};

}  // namespace ebbscale::client
