// A frame's samples as numbers.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/frames/format.h"

namespace ebbscale::kernels {

using Pixels = std::vector<std::uint8_t>;

std::vector<int> unpack(const FrameFormat& format, std::span<const std::uint8_t> pixels);
// Clamped and rounded.
Pixels pack(const FrameFormat& format, const std::vector<float>& codes);

// The largest difference between two frames' samples, in codes.
int largest_difference(const FrameFormat& format, std::span<const std::uint8_t> a,
                       std::span<const std::uint8_t> b);

}  // namespace ebbscale::kernels
