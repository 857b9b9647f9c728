#pragma once

#include "kernels/reference/codes.h"

namespace ebbscale::kernels {

// A frame of a scene with ramps, edges and grain in every plane, which moves by a few pixels and a
// fraction from one `time` to the next. The same arguments give the same pixels.
Pixels test_picture(const FrameFormat& format, int time = 0);

}  // namespace ebbscale::kernels
