// Reads ONNX nodes into a GraphBuilder, checking each against what the kernels can do.
#pragma once

#include "kernels/onnx/node.h"

namespace ebbscale::kernels {

bool is_known_operator(const onnx::NodeProto& node, const Scope& scope);

// Throws Unsupported with the words that follow the operator's name: "with a stride".
void read_node(const onnx::NodeProto& node, Scope& scope);

}  // namespace ebbscale::kernels
