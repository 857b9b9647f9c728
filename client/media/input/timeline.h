#pragma once

#include <map>

#include "client/media/libav.h"

namespace ebbscale::client {

// Timestamps start again where two MPEG recordings were joined. The first track to meet the jump
// decides the correction and the others adopt it, which keeps them in step.
class Timeline {
 public:
  // Only in a `continuous` track, unlike subtitles, is a long gap taken for a jump.
  void close_jumps(AVPacket& packet, const AVStream& stream, bool continuous);

 private:
  struct Track {
    std::int64_t last_us = AV_NOPTS_VALUE;
    std::int64_t next_us = 0;
    std::int64_t offset_us = 0;
  };

  std::map<int, Track> tracks_;
  std::int64_t latest_offset_us_ = 0;
};

}  // namespace ebbscale::client
