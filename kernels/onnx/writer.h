#pragma once

#include <string>

#include "kernels/graph/graph.h"

namespace ebbscale::kernels {

// The bytes of a plain ONNX file that computes the same, at any size.
std::string to_onnx(const Graph& graph);

}  // namespace ebbscale::kernels
