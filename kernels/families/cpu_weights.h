// Weights in the orders in which the cpu family's kernels read them.
#pragma once

#include <vector>

#include "kernels/graph/graph.h"

namespace ebbscale::kernels {

// For cl/cpu_winograd.cl, where `together` channels share a load.
std::vector<float> winograd_weights(const Layer& layer, int together);

// For cl/cpu_pointwise.cl.
std::vector<float> pointwise_weights(const Layer& layer);

// For cl/cpu_chain.cl, which makes `group` outputs at a time.
std::vector<float> chain_weights(const Layer& layer, int group);

}  // namespace ebbscale::kernels
