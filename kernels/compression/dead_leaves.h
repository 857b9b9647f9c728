// Generated pictures with the statistics of photographs: textured discs of every size, each hiding
// those behind it. They let a model be refitted and scored with no outside data.
#pragma once

#include <vector>

namespace ebbscale::kernels {

struct PicturePair {
  std::vector<float> small;  // side x side, halved by bicubic and rounded to 8 bits
  std::vector<float> large;
};

// The scene is moved right and down by quarters of a small pixel, and wraps round.
PicturePair dead_leaves(int side, unsigned seed, int right = 0, int down = 0);

}  // namespace ebbscale::kernels
