// A stream's settings as a frame format. Both ends check them so, before any memory is taken.
#pragma once

#include <cstdint>

#include "proto/format.h"

namespace ebbscale::v1 {
class StreamSettings;
}

namespace ebbscale::proto {

// Both throw std::invalid_argument, with a message for the user.
FrameFormat read_format(const v1::StreamSettings& settings);
void require_frame_size(std::int64_t width, std::int64_t height);

}  // namespace ebbscale::proto
