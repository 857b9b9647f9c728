#include "daemon/engine/due_times.h"

#include <algorithm>
#include <utility>

namespace ebbscale::daemon {
namespace {

using governor::Seconds;

// A delay that lasts this long is the link's own, and no longer counts: else a slow link would have
// every frame skipped.
constexpr Seconds lasting{1};
// A longer gap between frames is a stall, and counts as no more of that.
constexpr Seconds longest_gap{0.25};
constexpr Seconds longest_delay{3600};

}  // namespace

Instant DueTimes::date(Instant now, std::optional<Seconds> due, Seconds period) {
  Instant date = now;
  if (due) {
    date -= ticks(delay(now, *due, period));
  } else if (last_date_ && last_drop_ && now - *last_drop_ < period / 4) {
    // A frame that comes on the heels of a dropped one was held up behind it, and is old too.
    date = std::min(now, *last_date_ + ticks(period));
  }
  last_date_ = date;
  return date;
}

// How much longer it took than the quickest frame.
Seconds DueTimes::delay(Instant now, Seconds due, Seconds period) {
  const Seconds offset = now.time_since_epoch() - due;
  const Seconds gap = std::min<Seconds>(now - std::exchange(last_read_, now), longest_gap);
  const Seconds least = std::min(least_offset_.value_or(offset), offset);
  delayed_for_ = offset - least > period / 4 ? delayed_for_ + gap : Seconds(0);
  least_offset_ = delayed_for_ > lasting ? offset : least;
  if (delayed_for_ > lasting) delayed_for_ = {};
  return std::min(offset - *least_offset_, longest_delay);
}

}  // namespace ebbscale::daemon
