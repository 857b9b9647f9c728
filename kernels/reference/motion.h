// The moved pictures that docs/models.md defines, written as plainly as they can be.
#pragma once

#include <optional>
#include <vector>

#include "kernels/reference/codes.h"

namespace ebbscale::kernels {

// A stream's last finished frame, and what it became.
struct LastFrame {
  Pixels frame, picture;
};

// From 0 to 1, as [row][column] and [row][column][phase].
struct MovedPictures {
  std::vector<float> input, output;
};

MovedPictures moved_pictures(const FrameFormat& format, std::span<const std::uint8_t> pixels,
                             const std::optional<LastFrame>& last);

}  // namespace ebbscale::kernels
