// Doubles chroma on the CPU, for a client that sends the daemon only luma.
#pragma once

#include <cstdint>
#include <span>

#include "proto/format.h"

namespace ebbscale::proto {

// Fills the chroma planes of `picture` as the kernels would, and leaves its luma alone. `frame` is
// a whole frame of `format`, and `picture` one of format.doubled(); other sizes throw
// std::invalid_argument.
void double_chroma(const FrameFormat& format, std::span<const std::uint8_t> frame,
                   std::span<std::uint8_t> picture);

}  // namespace ebbscale::proto
