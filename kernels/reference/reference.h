// What the kernels must compute, written as plainly as it can be, on the CPU.
#pragma once

#include "kernels/graph/graph.h"
#include "kernels/reference/motion.h"

namespace ebbscale::kernels {

// Without a last frame, it is a stream's first.
Pixels reference_upscale(const Graph& graph, int exit, const FrameFormat& format,
                         std::span<const std::uint8_t> pixels,
                         const std::optional<LastFrame>& last = std::nullopt);

}  // namespace ebbscale::kernels
