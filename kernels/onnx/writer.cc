#include "kernels/onnx/writer.h"

#include "kernels/onnx/loader.h"
#include "onnx/onnx.pb.h"

namespace ebbscale::kernels {
namespace {

using Integers = std::vector<std::int64_t>;

void describe_picture(onnx::ValueInfoProto& info, const std::string& name,
                      const std::string& prefix) {
  info.set_name(name);
  auto& tensor = *info.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(onnx::TensorProto::FLOAT);
  auto& shape = *tensor.mutable_shape();
  shape.add_dim()->set_dim_value(1);
  shape.add_dim()->set_dim_value(1);
  shape.add_dim()->set_dim_param(prefix + "height");
  shape.add_dim()->set_dim_param(prefix + "width");
}

class Writer {
 public:
  Writer(const Graph& graph, onnx::GraphProto& proto) : proto_(proto) {
    proto.set_name("ebbscale");
    describe_picture(*proto.add_input(), names_[luma_input] = "luma", "");
    if (graph.uses_history()) {
      describe_picture(*proto.add_input(), names_[moved_input] = moved_input_name, "");
      describe_picture(*proto.add_input(), moved_output_name, "double_");
      names_[moved_output] = node("SpaceToDepth", {moved_output_name});
      attribute("blocksize", onnx::AttributeProto::INT).set_i(2);
    }
    for (int i = 0; i < std::ssize(graph.layers); ++i) names_[i] = write(graph.layers[i]);
    for (const Exit& exit : graph.exits) {
      const std::string name = "exit" + std::to_string(proto.output_size() + 1);
      node("DepthToSpace", {names_.at(exit.layer)});
      last_node().set_output(0, name);
      attribute("blocksize", onnx::AttributeProto::INT).set_i(2);
      describe_picture(*proto.add_output(), name, "double_");
    }
  }

 private:
  std::string write(const Layer& layer) {
    std::string x = convolve(layer);
    const auto add = [&](const std::optional<Operand>& operand) {
      if (operand) x = node(operand->gain < 0 ? "Sub" : "Add", {x, names_.at(operand->tensor)});
    };
    const Integers per_channel{layer.out_channels, 1, 1};
    add(layer.early);
    if (!layer.slope.empty()) x = node("PRelu", {x, constant(layer.slope, per_channel)});
    if (!layer.low.empty()) {
      x = node("Clip", {x, constant({layer.low[0]}, {}), constant({layer.high[0]}, {})});
    }
    if (layer.sigmoid) x = node("Sigmoid", {x});
    if (!layer.shift.empty()) x = node("Add", {x, constant(layer.shift, per_channel)});
    if (layer.factor) x = node("Mul", {x, names_.at(layer.factor->tensor)});
    add(layer.late);
    return x;
  }

  std::string convolve(const Layer& layer) {
    if (layer.copies_channels() && layer.macs_per_pixel == 0) {
      const std::string& x = names_.at(layer.terms.front().tensor);
      if (layer.bias.empty()) return x;
      return node("Add", {x, constant(layer.bias, {layer.out_channels, 1, 1})});
    }
    // Last to first, since the loader folds the older addend into the newer.
    std::string sum;
    for (auto term = layer.terms.rbegin(); term != layer.terms.rend(); ++term) {
      const std::string part = convolve(*term, layer, sum.empty());
      sum = sum.empty() ? part : node("Add", {sum, part});
    }
    return sum;
  }

  std::string convolve(const Term& term, const Layer& layer, bool with_bias) {
    std::vector inputs{
        names_.at(term.tensor),
        constant(term.weights, {layer.out_channels, term.channels, term.side, term.side})};
    if (with_bias && !layer.bias.empty())
      inputs.push_back(constant(layer.bias, {layer.out_channels}));
    const int n = term.radius();
    if (term.edge_padding) {
      auto& margins = new_constant(onnx::TensorProto::INT64, {8});
      for (const int margin : {0, 0, n, n, 0, 0, n, n}) margins.add_int64_data(margin);
      inputs[0] = node("Pad", {inputs[0], margins.name()});
      attribute("mode", onnx::AttributeProto::STRING).set_s("edge");
    }
    std::string result = node("Conv", inputs);
    auto& pads = attribute("pads", onnx::AttributeProto::INTS);
    for (int side = 0; side < 4; ++side) pads.add_ints(term.edge_padding ? 0 : n);
    return result;
  }

  std::string node(const char* operation, const std::vector<std::string>& inputs) {
    auto& added = *proto_.add_node();
    added.set_op_type(operation);
    for (const std::string& input : inputs) added.add_input(input);
    added.add_output("t" + std::to_string(proto_.node_size()));
    return added.output(0);
  }

  onnx::NodeProto& last_node() { return *proto_.mutable_node(proto_.node_size() - 1); }

  onnx::AttributeProto& attribute(const char* name, onnx::AttributeProto::AttributeType type) {
    auto& added = *last_node().add_attribute();
    added.set_name(name);
    added.set_type(type);
    return added;
  }

  onnx::TensorProto& new_constant(int type, const Integers& shape) {
    auto& tensor = *proto_.add_initializer();
    tensor.set_name("c" + std::to_string(proto_.initializer_size()));
    tensor.set_data_type(type);
    for (const auto side : shape) tensor.add_dims(side);
    return tensor;
  }

  std::string constant(const std::vector<float>& values, const Integers& shape) {
    auto& tensor = new_constant(onnx::TensorProto::FLOAT, shape);
    tensor.set_raw_data(values.data(), values.size() * sizeof(float));
    return tensor.name();
  }

  onnx::GraphProto& proto_;
  std::map<int, std::string> names_;  // of the tensors
};

}  // namespace

std::string to_onnx(const Graph& graph) {
  onnx::ModelProto model;
  model.set_ir_version(7);
  model.set_producer_name("ebbscale");
  model.add_opset_import()->set_version(13);
  const Writer writer(graph, *model.mutable_graph());

  auto metadata = graph.notes;
  metadata["format_version"] = graph.uses_history() ? "2" : "1";
  if (graph.half_storage) metadata["activations"] = "half";
  for (const Exit& exit : graph.exits) {
    if (!exit.psnr_db) break;
    std::string& list = metadata["psnr_db"];
    list += (list.empty() ? "" : ", ") + std::to_string(*exit.psnr_db);
  }
  for (const auto& [key, value] : metadata) {
    auto& entry = *model.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  return model.SerializeAsString();
}

}  // namespace ebbscale::kernels
