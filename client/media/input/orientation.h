#pragma once

#include <string>

#include "client/media/libav.h"

namespace ebbscale::client {

// What a viewer does to the stored picture, in this order, to show it upright.
struct Orientation {
  bool transpose = false;
  bool flip_x = false;
  bool flip_y = false;

  // The filter chain that does it; empty for a picture that is upright already.
  std::string chain() const;
};

// From a video's display matrix or a picture's EXIF data, given its first packet and frame.
Orientation find_orientation(const AVStream& stream, const AVPacket& packet, const AVFrame& frame);

}  // namespace ebbscale::client
