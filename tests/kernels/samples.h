// Seeded random networks and frames.
#pragma once

#include <random>

#include "kernels/frames/frame_pass.h"
#include "kernels/reference/reference.h"

namespace ebbscale::tests {

using Random = std::mt19937;

// Three exits. Between them its layers take every path of every family: each kernel size, odd and
// multi-block channel counts, both paddings, each stage, each kind of residual, and chains.
kernels::Graph varied_graph(Random& random);

// Three exits, of which the first has no history. It adds layers of several terms, sigmoids and
// factors, both narrow and wide.
kernels::Graph graph_with_history(Random& random);

// Waves of many sizes, which can be seen from anywhere.
class Scene {
 public:
  Scene(Random& random, const kernels::FrameFormat& format);

  kernels::Pixels view(float right, float down) const;

 private:
  kernels::FrameFormat format_;
  std::array<std::array<float, 3>, 24> waves_{};
};

kernels::FrameFormat random_format(Random& random, kernels::Layout layout, int bit_depth,
                                   int largest_width, int largest_height);

// Noise over the whole range of codes.
kernels::Pixels noise(Random& random, const kernels::FrameFormat& format);

kernels::Pixels upscale(kernels::Lane& lane, const kernels::Network& network, int exit,
                        const kernels::FrameFormat& format, const kernels::Pixels& pixels);

}  // namespace ebbscale::tests
