#include "kernels/onnx/constants.h"

namespace ebbscale::kernels {
namespace {

using Floats = std::vector<float>;
constexpr int most_margins = 8;
constexpr const char* other_use = "other than for a Pad's margins";

Constant list(const Floats& values) { return {{std::ssize(values)}, values}; }

const Floats& margins(const Node& node, int input) {
  require(node.constant(input).values.size() <= most_margins, other_use);
  return node.constant(input).values;
}

const Floats& pairs(const Node& node) {
  require(node.constant(0).shape == Integers{most_margins / 2, 2}, other_use);
  return margins(node, 0);
}

Constant read_literal(const Node& node) {
  if (const auto* value = node.attribute("value")) return node.scope().reader.read(value->t());
  for (const char* name : {"value_float", "value_floats", "value_int", "value_ints"}) {
    if (auto values = node.numbers(name); !values.empty()) return list(values);
  }
  throw Unsupported("that holds no numbers");
}

Constant read_fill(const Node& node) {
  const Floats& count = margins(node, 0);
  require(count.size() == 1 && count[0] >= 0 && count[0] <= most_margins, other_use);
  const Floats value = node.attribute("value") ? read_literal(node).values : Floats{0};
  require(value.size() == 1, other_use);
  return list(Floats(static_cast<std::size_t>(count[0]), value[0]));
}

Constant read_concat(const Node& node) {
  require(!node.has(2) && node.constant(0).shape.size() == 1, other_use);
  Floats values = margins(node, 0);
  values.insert(values.end(), margins(node, 1).begin(), margins(node, 1).end());
  return list(values);
}

Constant read_reshape(const Node& node) {
  const Floats& values = margins(node, 0);
  if (margins(node, 1) == Floats{-1}) return list(values);
  require(margins(node, 1) == Floats{-1, 2} && values.size() == most_margins, other_use);
  return {{most_margins / 2, 2}, values};
}

Constant read_reversal(const Node& node) {
  const Floats& v = pairs(node);
  require(margins(node, 1) == Floats{-1} && margins(node, 2) < Floats{-most_margins} &&
              margins(node, 3) == Floats{0} && margins(node, 4) == Floats{-1},
          other_use);
  return {{most_margins / 2, 2}, {v[6], v[7], v[4], v[5], v[2], v[3], v[0], v[1]}};
}

Constant read_transpose(const Node& node) {
  const Floats& v = pairs(node);
  require(node.numbers("perm") == Floats{1, 0}, other_use);
  return {{2, most_margins / 2}, {v[0], v[2], v[4], v[6], v[1], v[3], v[5], v[7]}};
}

Constant read_cast(const Node& node) {
  require(node.number("to", 0) == static_cast<float>(onnx::TensorProto::INT64), other_use);
  return {node.constant(0).shape, margins(node, 0)};
}

const std::map<std::string, Constant (*)(const Node&)>& readers() {
  static const std::map<std::string, Constant (*)(const Node&)> table{
      {"Cast", read_cast},
      {"Concat", read_concat},
      {"Constant", read_literal},
      {"ConstantOfShape", read_fill},
      {"Identity", [](const Node& node) { return node.scope().reader.copy(node.constant(0)); }},
      {"Reshape", read_reshape},
      {"Slice", read_reversal},
      {"Transpose", read_transpose}};
  return table;
}

}  // namespace

bool makes_constant(const onnx::NodeProto& node, const Scope& scope) {
  return readers().contains(node.op_type()) && std::ranges::all_of(node.input(), [&](auto& name) {
           return scope.constants.contains(name);
         });
}

Constant read_constant(const onnx::NodeProto& node, Scope& scope) {
  return readers().at(node.op_type())(Node(node, scope));
}

}  // namespace ebbscale::kernels
