// How the GPU's clock answers to being set, learnt from the frames themselves.
#pragma once

#include <array>
#include <optional>

#include "governor/frame.h"

namespace ebbscale::governor {

class ClockResponse {
 public:
  void add(const FrameOutcome& outcome, const Clocks& clocks, Seconds now);

  // From asking for a clock to running at it.
  Seconds switch_time() const;
  // The clock that the driver stays at when it is allowed more; infinite if it does not.
  double reached_mhz(Seconds now) const;

 private:
  static constexpr std::array delays_ms{0.0, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0};

  void compare_delays(const FrameOutcome& outcome, const Clocks& clocks);
  void watch_shown_clock(const FrameOutcome& outcome, Seconds now);

  std::optional<double> last_mhz_;
  std::array<double, delays_ms.size()> errors_{};  // fading sums of squares
  int switched_frames_ = 0;

  int short_frames_ = 0;  // in a row, that showed less than they asked for
  double reached_mhz_ = 0;
  Seconds reached_until_{};
};

}  // namespace ebbscale::governor
