// Reads ONNX nodes into a GraphBuilder, checking each against what the kernels can do.
#pragma once

#include <map>
#include <string>

#include "kernels/graph/graph_builder.h"
#include "kernels/graph/onnx_tensor.h"

namespace onnx {
class NodeProto;
}

namespace ebbscale::kernels {

// What the nodes read so far have made, by name.
struct Scope {
  ConstantReader reader;
  GraphBuilder builder;
  std::map<std::string, Value> values;
  std::map<std::string, Constant> constants;
  std::vector<std::int64_t> fixed_size;  // the input's height and width, if the file gives them
};

bool is_known_operator(const onnx::NodeProto& node);

// Throws Unsupported with the words that follow the operator's name: "with a stride".
void read_node(const onnx::NodeProto& node, Scope& scope);

}  // namespace ebbscale::kernels
