#include "kernels/onnx/operators.h"

#include <algorithm>
#include <limits>

#include "kernels/onnx/constants.h"

namespace ebbscale::kernels {
namespace {

constexpr int max_channels = 64;
constexpr int max_concatenated = 16;

bool all_equal(const std::vector<float>& values, int wanted) {
  return std::ranges::all_of(values, [&](float v) { return v == static_cast<float>(wanted); });
}

// Values given for some `axes`, spread over `otherwise`, which is one or two lists of all four.
std::vector<float> on_all_axes(const std::vector<float>& values, const std::vector<float>& axes,
                               std::vector<float> otherwise) {
  if (axes.empty()) return values;
  const std::size_t groups = otherwise.size() / 4;
  require(values.size() == groups * axes.size(), "with values that do not match its axes");
  for (std::size_t i = 0; i < values.size(); ++i) {
    const float axis = axes[i % axes.size()];
    require(axis >= -4 && axis < 4, "on an axis that the picture lacks");
    otherwise[i / axes.size() * 4 + static_cast<int>(axis + 4) % 4] = values[i];
  }
  return otherwise;
}

Value read_conv(const Node& node) {
  const Value x = node.padded_value(0);
  const Integers& shape = node.constant(1).shape;
  require(node.number("group", 1) == 1, "in groups");
  require(all_equal(node.numbers("strides"), 1), "with a stride");
  require(all_equal(node.numbers("dilations"), 1), "with dilation");
  require(shape.size() == 4 && shape[2] == shape[3] && shape[2] <= 5 && shape[2] % 2 == 1,
          "with a kernel that is not 1x1, 3x3 or 5x5");
  require(shape[0] >= 1 && shape[0] <= max_channels, "with more than 64 channels");
  require(shape[1] == x.channels, "with weights for another number of channels");
  Convolution convolution{static_cast<int>(shape[0]), static_cast<int>(shape[2]), node.finite(1)};

  const int radius = convolution.side / 2;
  auto pads = node.numbers("pads");
  pads.resize(4);
  if (node.text("auto_pad", "").starts_with("SAME")) pads.assign(4, static_cast<float>(radius));
  require(all_equal(pads, radius - x.edge_margin) && (x.edge_margin == 0 || pads[0] == 0),
          "with padding that does not keep the picture's size");
  if (node.has(2)) {
    convolution.bias = node.finite(2);
    require(std::ssize(convolution.bias) == shape[0], "with a bias of the wrong length");
  }
  return node.builder().convolve(x, convolution);
}

Value read_pad(const Node& node) {
  const Value x = node.value(0);
  const auto pads =
      on_all_axes(node.numbers("pads", 1), node.numbers("axes", 3), std::vector<float>(8));
  require(node.text("mode", "constant") == "edge", "in a mode other than edge");
  for (const float n : {0.0F, 1.0F, 2.0F}) {
    if (pads == std::vector<float>{0, 0, n, n, 0, 0, n, n}) {
      return node.builder().pad_edges(x, static_cast<int>(n));
    }
  }
  throw Unsupported("by other than 1 or 2 pixels on every side");
}

Value read_prelu(const Node& node) {
  return node.builder().prelu(node.value(0), node.per_channel(1, node.value(0)));
}

Value read_relu(const Node& node) { return node.builder().prelu(node.value(0), {0}); }

Value read_leaky_relu(const Node& node) {
  return node.builder().prelu(node.value(0), {node.number("alpha", 0.01F)});
}

Value read_clip(const Node& node) {
  constexpr float open = std::numeric_limits<float>::infinity();
  const auto low = node.numbers("min", 1), high = node.numbers("max", 2);
  return node.builder().clip(node.value(0), low.empty() ? -open : low[0],
                             high.empty() ? open : high[0]);
}

Value read_sum(const Node& node, float second_gain) {
  GraphBuilder& builder = node.builder();
  if (node.is_constant(0)) {
    const Value x = node.value(1);
    return builder.add(second_gain == 1 ? x : builder.multiply(x, {second_gain}),
                       node.per_channel(0, x));
  }
  const Value x = node.value(0);
  if (!node.is_constant(1)) return builder.add(x, node.value(1), second_gain);
  auto terms = node.per_channel(1, x);
  for (float& term : terms) term *= second_gain;
  return builder.add(x, terms);
}

Value read_mul(const Node& node) {
  if (!node.is_constant(0) && !node.is_constant(1)) {
    return node.builder().product(node.value(0), node.value(1));
  }
  const int factor = node.is_constant(0) ? 0 : 1;
  const Value x = node.value(1 - factor);
  return node.builder().multiply(x, node.per_channel(factor, x));
}

Value read_depth_to_space(const Node& node) {
  require(node.number("blocksize", 0) == 2, "with a block size other than 2");
  return node.builder().depth_to_space(node.value(0), node.text("mode", "DCR") == "CRD");
}

Value read_space_to_depth(const Node& node) {
  require(node.number("blocksize", 0) == 2, "with a block size other than 2");
  return node.builder().space_to_depth(node.value(0));
}

Value read_concat(const Node& node) {
  const float axis = node.number("axis", 0);
  require(axis == 1 || axis == -3, "along anything but the channels");
  require(node.input_count() <= max_concatenated, "of more than 16 tensors");
  std::vector parts{node.value(0)};
  for (int input = 1; input < node.input_count(); ++input) parts.push_back(node.value(input));
  return node.builder().concatenate(parts);
}

Value read_resize(const Node& node) {
  const Value x = node.value(0);
  const auto mapping = node.text("coordinate_transformation_mode", "half_pixel");
  const auto rounding = node.text("nearest_mode", "round_prefer_floor");
  require(node.text("mode", "nearest") == "nearest", "in a mode other than nearest");
  const bool centred = mapping.starts_with("half_pixel") || mapping == "pytorch_half_pixel";
  require((centred && rounding.starts_with("round")) ||
              (mapping == "asymmetric" && rounding.ends_with("floor")) ||
              (mapping == "tf_half_pixel_for_nn" && rounding == "floor"),
          "that shifts the picture");
  std::vector<float> wanted{1, 1, 2, 2};
  const bool by_sizes = node.has(3);
  if (const Integers& size = node.scope().fixed_size; by_sizes) {
    require(size.size() == 2, "to a fixed size");
    wanted = {1, static_cast<float>(x.channels), 2.0F * size[0], 2.0F * size[1]};
  }
  const int input = by_sizes ? 3 : (node.has(2) ? 2 : 1);
  require(on_all_axes(node.constant(input).values, node.numbers("axes"), {1, wanted[1], 0, 0}) ==
              wanted,
          "by other than 2");
  return GraphBuilder::repeat_pixels(x);
}

const std::map<std::string, Value (*)(const Node&)>& readers() {
  static const std::map<std::string, Value (*)(const Node&)> table{
      {"Add", [](const Node& node) { return read_sum(node, 1); }},
      {"Clip", read_clip},
      {"Concat", read_concat},
      {"Conv", read_conv},
      {"DepthToSpace", read_depth_to_space},
      {"Identity", [](const Node& node) { return node.padded_value(0); }},
      {"LeakyRelu", read_leaky_relu},
      {"Mul", read_mul},
      {"PRelu", read_prelu},
      {"Pad", read_pad},
      {"Relu", read_relu},
      {"Resize", read_resize},
      {"Sigmoid", [](const Node& node) { return node.builder().sigmoid(node.value(0)); }},
      {"SpaceToDepth", read_space_to_depth},
      {"Sub", [](const Node& node) { return read_sum(node, -1); }}};
  return table;
}

}  // namespace

bool is_known_operator(const onnx::NodeProto& node, const Scope& scope) {
  return (node.domain().empty() || node.domain() == "ai.onnx") &&
         (makes_constant(node, scope) || readers().contains(node.op_type()));
}

void read_node(const onnx::NodeProto& node, Scope& scope) {
  require(node.output_size() == 1, "without exactly one output");
  if (makes_constant(node, scope)) {
    scope.constants[node.output(0)] = read_constant(node, scope);
  } else {
    scope.values[node.output(0)] = readers().at(node.op_type())(Node(node, scope));
  }
}

}  // namespace ebbscale::kernels
