#pragma once

#include "kernels/graph/graph.h"

namespace ebbscale::kernels {

// Folds each layer that only moves, scales or activates values into the layer before it, where
// nothing else reads that one, and drops the layers that no exit needs.
Graph fuse(Graph graph);

Graph without_unused_layers(Graph graph);

}  // namespace ebbscale::kernels
