#include "daemon/engine/due_times.h"

#include <algorithm>

namespace ebbscale::daemon {
namespace {

using governor::Seconds;

// A delay that lasts this long is the link's own, and no longer counts: else a slow link would have
// every frame skipped.
constexpr Seconds memory{2};
constexpr Seconds longest_delay{3600};
constexpr std::size_t most_trips = 4096;

}  // namespace

Instant DueTimes::date(Instant now, std::optional<Seconds> due, Seconds period) {
  Instant date = now;
  if (due) {
    date -= ticks(delay({*due, now.time_since_epoch() - *due}));
  } else if (last_date_ && last_drop_ && now - *last_drop_ < period / 4) {
    // A frame that comes on the heels of a dropped one was held up behind it, and is old too.
    date = std::min(now, *last_date_ + ticks(period));
  }
  last_date_ = date;
  return date;
}

// How much longer it took than the quickest of the frames that were due shortly before it.
Seconds DueTimes::delay(const Trip& trip) {
  std::erase_if(quickest_, [&](const Trip& old) {
    return old.offset >= trip.offset || old.due > trip.due || trip.due - old.due > memory;
  });
  if (quickest_.size() < most_trips) quickest_.push_back(trip);
  return std::min(trip.offset - quickest_.front().offset, longest_delay);
}

}  // namespace ebbscale::daemon
