#include "client/pipeline/link_meter.h"

#include <algorithm>
#include <utility>

#include "proto/limits.h"

namespace ebbscale::client {
namespace {

constexpr std::size_t fewest_recent = 6;
constexpr std::size_t most_recent = 16;
constexpr Seconds noticeable_lag{0.5};

}  // namespace

void LinkMeter::Share::add(const Share& other) {
  time += other.time;
  on_device += other.on_device;
  bytes += other.bytes;
  skipped_before += other.skipped_before;
}

void LinkMeter::add(const Trip& trip) {
  if (trip.skipped) {
    last_received_ = std::max(last_received_, trip.received);
    ++skipped_;
    return;
  }
  // What the daemon does not account for was spent on the link. On a full link most of that is a
  // wait behind the frame before, which has been counted once already.
  const Seconds unaccounted = trip.received - trip.sent - trip.in_daemon;
  const Seconds since_last = trip.received - std::max(trip.sent, last_received_);
  last_received_ = trip.received;
  behind_ = trip.received - trip.due;

  recent_.push_back({std::max(std::min(unaccounted, since_last), Seconds(1e-6)), trip.on_device,
                     trip.bytes, std::exchange(skipped_, 0)});
  whole_.add(recent_.back());
  if (recent_.size() > most_recent) recent_.pop_front();
}

std::optional<Shortfall> LinkMeter::shortfall(double fps) const {
  if (recent_.size() < fewest_recent) return std::nullopt;
  // One long trip is a stall, such as Ctrl-Z, and says nothing of the link's rate. Nor do the
  // replies that piled up behind it.
  const auto longest = std::ranges::max_element(recent_, {}, &Share::time);
  Share usual;
  for (auto share = recent_.begin(); share != recent_.end(); ++share) {
    if (share < longest || share - longest >= proto::most_frames_in_flight) usual.add(*share);
  }
  if (behind_ + Seconds(usual.skipped_before / fps) < noticeable_lag) return std::nullopt;
  const Shortfall rates{1e-6 * longest->bytes * fps, usual.mb_per_s()};
  if (rates.got_mb_per_s >= rates.needed_mb_per_s || usual.time < usual.on_device) {
    return std::nullopt;
  }
  return rates;
}

}  // namespace ebbscale::client
