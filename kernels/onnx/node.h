// One ONNX node's inputs and attributes, as the operators' readers need them.
#pragma once

#include <algorithm>
#include <climits>
#include <cmath>
#include <map>
#include <string>

#include "kernels/graph/graph_builder.h"
#include "kernels/onnx/tensor.h"
#include "onnx/onnx.pb.h"

namespace ebbscale::kernels {

// What the nodes read so far have made, by name.
struct Scope {
  ConstantReader reader;
  GraphBuilder builder;
  std::map<std::string, Value> values;
  std::map<std::string, Constant> constants;
  std::vector<std::int64_t> fixed_size;  // the input's height and width, if the file gives them
};

using Integers = std::vector<std::int64_t>;

inline void require(bool supported, const std::string& otherwise) {
  if (!supported) throw Unsupported(otherwise);
}

class Node {
 public:
  Node(const onnx::NodeProto& node, Scope& scope) : node_(node), scope_(scope) {}

  Scope& scope() const { return scope_; }
  GraphBuilder& builder() const { return scope_.builder; }
  int input_count() const { return node_.input_size(); }
  bool has(int input) const { return input < input_count() && !node_.input(input).empty(); }
  bool is_constant(int input) const {
    return has(input) && scope_.constants.contains(node_.input(input));
  }

  Value padded_value(int input) const {
    require(has(input) && scope_.values.contains(node_.input(input)),
            "without a tensor to work on");
    return scope_.values.at(node_.input(input));
  }
  Value value(int input) const {
    const Value x = padded_value(input);
    require(x.edge_margin == 0, "straight after a Pad");
    return x;
  }
  const Constant& constant(int input) const {
    require(is_constant(input), "with a tensor where a constant is needed");
    return scope_.constants.at(node_.input(input));
  }
  const std::vector<float>& finite(int input) const {
    const auto& values = constant(input).values;
    require(std::ranges::all_of(values, [](float v) { return std::isfinite(v); }),
            "with weights that are infinite or not a number");
    return values;
  }
  const std::vector<float>& per_channel(int input, Value x) const {
    const auto& [shape, values] = constant(input);
    require(values.size() == 1 || shape == Integers{x.channels, 1, 1} ||
                shape == Integers{1, x.channels, 1, 1},
            "with a constant that is not one value, or one for each channel");
    return finite(input);
  }

  const onnx::AttributeProto* attribute(std::string_view name) const {
    for (const auto& attribute : node_.attribute()) {
      if (attribute.name() == name) return &attribute;
    }
    return nullptr;
  }
  std::string text(std::string_view name, const char* otherwise) const {
    const auto* found = attribute(name);
    return found ? found->s() : otherwise;
  }
  float number(std::string_view name, float otherwise) const {
    const auto* found = attribute(name);
    if (!found) return otherwise;
    return found->has_i() ? static_cast<float>(found->i()) : found->f();
  }
  // Older operator sets give as an attribute what newer ones give as an input.
  std::vector<float> numbers(std::string_view name, int input = INT_MAX) const {
    if (has(input)) return constant(input).values;
    const auto* found = attribute(name);
    if (!found) return {};
    if (found->has_f() || found->has_i()) return {number(name, 0)};
    if (found->floats_size() > 0) return {found->floats().begin(), found->floats().end()};
    return {found->ints().begin(), found->ints().end()};
  }

 private:
  const onnx::NodeProto& node_;
  Scope& scope_;
};

}  // namespace ebbscale::kernels
