// What the kernels must compute, written as plainly as it can be, on the CPU.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/frame_format.h"
#include "kernels/graph/graph.h"

namespace ebbscale::kernels {

using Pixels = std::vector<std::uint8_t>;

Pixels reference_upscale(const Graph& graph, int exit, const FrameFormat& format,
                         std::span<const std::uint8_t> pixels);

// The largest difference between two frames' samples, in codes.
int largest_difference(const FrameFormat& format, std::span<const std::uint8_t> a,
                       std::span<const std::uint8_t> b);

}  // namespace ebbscale::kernels
