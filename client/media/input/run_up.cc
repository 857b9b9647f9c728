#include "client/media/input/run_up.h"

#include <algorithm>
#include <span>

namespace ebbscale::client {
namespace {

constexpr std::int64_t second_us = AV_TIME_BASE;

struct Scan {
  std::deque<Read> needed;
  bool has_key_frame = false;
};

// Reads on until the video has passed `time_us`.
Scan scan(Demuxer& input, std::int64_t time_us) {
  constexpr std::int64_t most_bytes = 64 << 20;
  // Where a frame has only its time of decoding, it may be shown this much later.
  constexpr std::int64_t reordering_us = second_us / 2;
  const int video = input.video().index;
  Scan found;
  for (std::int64_t bytes = 0; bytes < most_bytes;) {
    Read read = input.read();
    if (!read.packet) {
      found.needed.push_back(std::move(read));
      break;
    }
    const AVPacket& packet = *read.packet;
    const auto in_us = [&](std::int64_t stamp) {
      return av_rescale_q(stamp, input.container().streams[packet.stream_index]->time_base,
                          microseconds);
    };
    const bool has_pts = packet.pts != AV_NOPTS_VALUE, has_dts = packet.dts != AV_NOPTS_VALUE;
    const std::int64_t shown_us = has_pts   ? in_us(packet.pts)
                                  : has_dts ? in_us(packet.dts) + reordering_us
                                            : time_us;
    if (packet.stream_index != video) {
      if (shown_us + in_us(packet.duration) < time_us - sound_run_up_us) continue;
    } else if ((packet.flags & AV_PKT_FLAG_KEY) && (has_pts || has_dts) && shown_us <= time_us) {
      std::erase_if(found.needed,
                    [&](const Read& earlier) { return earlier.packet->stream_index == video; });
      found.has_key_frame = true;
      bytes = 0;
    }
    bytes += packet.size;
    found.needed.push_back(std::move(read));
    if (packet.stream_index == video && has_dts && in_us(packet.dts) >= time_us) break;
  }
  return found;
}

bool has_subtitles(const AVFormatContext& container) {
  return std::ranges::any_of(std::span(container.streams, container.nb_streams), [](auto* stream) {
    return stream->codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE;
  });
}

}  // namespace

std::deque<Read> run_up(Demuxer& input, std::int64_t time_us) {
  // Sound may be stored before its picture, and a subtitle that is showing began before that.
  std::int64_t margin_us = (has_subtitles(input.container()) ? 8 : 1) * second_us;
  // Without an index a seek lands between key frames, and has to go further back.
  for (;; margin_us *= 4) {
    const bool more_before = input.seek_before(time_us - margin_us);
    Scan found = scan(input, time_us);
    if (found.has_key_frame || !more_before || input.stopping()) return std::move(found.needed);
  }
}

}  // namespace ebbscale::client
