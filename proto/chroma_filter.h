// The bicubic filter that doubles chroma.
#pragma once

#include <array>

#include "proto/format.h"

namespace ebbscale::proto {

// The Catmull-Rom weight of a sample at this distance.
float cubic_weight(float distance);

// Output sample j lies at j / 2 + this in the source, so that it keeps its siting.
float source_offset(bool subsampled, Siting siting);

// As the kernels take them: across, then down; for each, the weights of source samples i-2..i+1
// in output 2i, then of i-1..i+2 in output 2i+1.
std::array<float, 16> chroma_taps(const FrameFormat& format);

}  // namespace ebbscale::proto
