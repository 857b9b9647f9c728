#pragma once

#include "client/media/libav.h"

namespace ebbscale::client {

// Whether any pixel is less than nearly opaque. The frame is planar, with alpha.
bool has_transparency(const AVFrame& frame);

// Gives the hidden pixels round a visible shape that shape's colours. Left as they are, which is
// usually black, they would be blended into its enlarged edge as a dark fringe.
// The frame is planar, with alpha.
void spread_into_transparency(AVFrame& frame);

}  // namespace ebbscale::client
