// Checks a network's kernels against the CPU reference, because drivers do miscompile them.
#pragma once

#include <vector>

#include "kernels/frames/session.h"

namespace ebbscale::kernels {

struct CheckResult {
  int exit = 1;
  FrameFormat format;
  int difference = 0;  // the largest, in codes
  int tolerance = 0;

  bool passed() const { return difference <= tolerance; }
};

// Runs every exit, and so every kernel, at 8 bits and at 10, on a moving picture. Give each check
// on a lane its own `scene`, or a kernel that writes nothing could pass on what the last one left.
std::vector<CheckResult> check_network(Lane& lane, const Network& network, int scene);

}  // namespace ebbscale::kernels
