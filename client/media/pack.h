#pragma once

#include <span>
#include <string>

#include "client/media/libav.h"

namespace ebbscale::client {

// Copies planes to `pixels`, one after another and with rows unpadded. `layout` is the frame's
// own, or one that has only its first planes.
void pack_planes(const AVFrame& frame, AVPixelFormat layout, std::string& pixels);
void pack_planes(const AVFrame& frame, AVPixelFormat layout, std::span<std::uint8_t> pixels);

// The frame's own bytes, if they lie as pack_planes() would lay them; else none.
std::span<std::uint8_t> packed_bytes(const AVFrame& frame);

}  // namespace ebbscale::client
