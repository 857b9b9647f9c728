// Checks a network's kernels against the CPU reference, because drivers do miscompile them.
#pragma once

#include <vector>

#include "kernels/frame_pass.h"
#include "kernels/reference.h"

namespace ebbscale::kernels {

// A picture with ramps, edges and grain in every plane. The same format gives the same pixels.
Pixels test_picture(const FrameFormat& format);

struct CheckResult {
  int exit = 1;
  FrameFormat format;
  int difference = 0;  // the largest, in codes
  int tolerance = 0;

  bool passed() const { return difference <= tolerance; }
};

// Runs every exit, and so every kernel, at 8 bits and at 10.
std::vector<CheckResult> check_network(Lane& lane, const Network& network);

}  // namespace ebbscale::kernels
