// Nodes that make constants. PyTorch's TorchScript exporter leaves a chain of them to rearrange a
// Pad's margins, so they are worked out at load, as far as that chain needs.
#pragma once

#include "kernels/onnx/node.h"

namespace ebbscale::kernels {

bool makes_constant(const onnx::NodeProto& node, const Scope& scope);
Constant read_constant(const onnx::NodeProto& node, Scope& scope);

}  // namespace ebbscale::kernels
