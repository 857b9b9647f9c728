#include "client/media/input/timeline.h"

namespace ebbscale::client {

void Timeline::close_jumps(AVPacket& packet, const AVStream& stream, bool continuous) {
  constexpr std::int64_t second_us = AV_TIME_BASE;
  if (packet.dts == AV_NOPTS_VALUE) return;
  Track& track = tracks_[stream.index];
  const std::int64_t stamp_us = av_rescale_q(packet.dts, stream.time_base, microseconds);
  const auto follows = [&](std::int64_t offset_us, std::int64_t slack_us) {
    const std::int64_t time_us = stamp_us + offset_us;
    return time_us >= track.last_us - slack_us && time_us <= track.next_us + 10 * second_us;
  };
  if (!continuous || track.last_us == AV_NOPTS_VALUE) {
    track.offset_us = latest_offset_us_;
  } else if (!follows(track.offset_us, second_us / 20)) {
    const bool known =
        track.offset_us != latest_offset_us_ && follows(latest_offset_us_, second_us);
    if (!known) latest_offset_us_ = track.next_us - stamp_us;
    track.offset_us = latest_offset_us_;
  }
  track.last_us = stamp_us + track.offset_us;
  track.next_us = track.last_us + av_rescale_q(packet.duration, stream.time_base, microseconds);

  const std::int64_t offset = av_rescale_q(track.offset_us, microseconds, stream.time_base);
  packet.dts += offset;
  if (packet.pts != AV_NOPTS_VALUE) packet.pts += offset;
}

}  // namespace ebbscale::client
