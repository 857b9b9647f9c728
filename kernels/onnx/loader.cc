#include "kernels/onnx/loader.h"

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>
#include <utility>

#include "kernels/graph/fusion.h"
#include "kernels/onnx/operators.h"
#include "onnx/onnx.pb.h"

namespace ebbscale::kernels {
namespace {

constexpr int max_nodes = 256;

onnx::ModelProto parse(const std::string& bytes) {
  onnx::ModelProto model;
  if (!model.ParseFromString(bytes) || model.graph().output().empty()) {
    throw std::runtime_error("it is not an ONNX model, or it is damaged");
  }
  if (model.graph().node_size() > max_nodes || model.graph().output_size() > max_nodes) {
    throw std::runtime_error("it is over the limit of 256 nodes");
  }
  return model;
}

// Reads as much of a graph as it can, so that the user learns of every obstacle at once.
class Reading {
 public:
  Reading(const onnx::GraphProto& graph, const std::filesystem::path& folder)
      : scope_{ConstantReader(folder)} {
    for (const auto& tensor : graph.initializer()) {
      attempt("a model", tensor.name(),
              [&] { scope_.constants[tensor.name()] = scope_.reader.read(tensor); });
    }
    for (const auto& input : graph.input()) {
      if (scope_.constants.contains(input.name()) || failed_.contains(input.name())) continue;
      attempt("an input", input.name(), [&] { read_input(input); });
    }
    for (const auto& node : graph.node()) read(node);
    for (const auto& output : graph.output()) {
      if (failed_.contains(output.name())) continue;
      attempt("an output", output.name(), [&] {
        if (!scope_.values.contains(output.name())) throw Unsupported("that no node makes");
        scope_.builder.add_exit(scope_.values.at(output.name()));
      });
    }
  }

  Graph result() {
    if (obstacles_.empty()) return fuse(scope_.builder.take());
    std::string list;
    for (const auto& obstacle : obstacles_) list += (list.empty() ? "" : "; ") + obstacle;
    throw std::runtime_error("unsupported: " + list);
  }

 private:
  void attempt(const std::string& subject, const std::string& name, auto step) {
    try {
      step();
    } catch (const Unsupported& reason) {
      obstacles_.insert(subject + " " + reason.what());
      failed_.insert(name);
    }
  }

  void read_input(const onnx::ValueInfoProto& input) {
    const auto& tensor = input.type().tensor_type();
    const auto& sides = tensor.shape().dim();
    Value value;
    if (input.name() == moved_input_name) value = {.tensor = moved_input};
    if (input.name() == moved_output_name) value = {.tensor = moved_output, .doubled = true};
    if (value.tensor == luma_input && std::exchange(has_luma_, true)) {
      throw Unsupported("besides the picture, moved_input and moved_output");
    }
    if (tensor.elem_type() != onnx::TensorProto::FLOAT) throw Unsupported("that is not float");
    if (!sides.empty()) {
      if (sides.size() != 4) throw Unsupported("that is not 1x1xHxW");
      if (sides[1].dim_value() > 1) {
        throw Unsupported("of " + std::to_string(sides[1].dim_value()) +
                          " channels (models work on luma alone, not RGB)");
      }
      if (value.tensor == luma_input && sides[2].dim_value() > 0 && sides[3].dim_value() > 0) {
        scope_.fixed_size = {sides[2].dim_value(), sides[3].dim_value()};
      }
    }
    scope_.values[input.name()] = value;
  }

  void read(const onnx::NodeProto& node) {
    const bool known = is_known_operator(node, scope_);
    if (!known) obstacles_.insert(node.op_type());
    if (!known || std::ranges::any_of(node.input(), [&](auto& in) { return failed_.count(in); })) {
      failed_.insert(node.output().begin(), node.output().end());
    } else {
      attempt(node.op_type(), node.output().empty() ? "" : node.output(0),
              [&] { read_node(node, scope_); });
    }
  }

  Scope scope_;
  bool has_luma_ = false;
  std::set<std::string> obstacles_;
  std::set<std::string> failed_;  // tensors that could not be made
};

void read_psnr(const std::string& text, Graph& graph) {
  std::istringstream list(text);
  for (Exit& exit : graph.exits) {
    if (!(list >> exit.psnr_db.emplace())) {
      throw std::runtime_error("its psnr_db metadata must list one number for each output");
    }
    list.ignore(1, ',');
  }
}

}  // namespace

std::string read_model_file(const std::filesystem::path& file) {
  std::error_code error;
  const auto size = std::filesystem::file_size(file, error);
  if (error) throw std::runtime_error(error.message());
  if (size > max_model_bytes) throw std::runtime_error("it is over the limit of 64 MB");
  std::ifstream in(file, std::ios::binary);
  if (!in) throw std::runtime_error(std::generic_category().message(errno));
  return {std::istreambuf_iterator<char>(in), {}};
}

Graph from_onnx(const std::string& bytes, const std::filesystem::path& folder) {
  const onnx::ModelProto model = parse(bytes);
  Graph graph = Reading(model.graph(), folder).result();
  for (const auto& entry : model.metadata_props()) {
    if (model.producer_name() == "ebbscale" && entry.key() == "format_version" &&
        entry.value() != "1" && entry.value() != "2") {
      throw std::runtime_error("a later ebbscale wrote it; upgrade this one");
    }
    if (entry.key() == "psnr_db") {
      read_psnr(entry.value(), graph);
    } else if (entry.key() == "activations") {
      graph.half_storage = entry.value() == "half";
    } else {
      graph.notes[entry.key()] = entry.value();
    }
  }
  return graph;
}

Graph load_onnx(const std::filesystem::path& file) {
  try {
    return from_onnx(read_model_file(file), std::filesystem::absolute(file).parent_path());
  } catch (const std::runtime_error& error) {
    std::string message = "cannot load the model " + file.string() + ": " + error.what();
    std::ranges::replace_if(
        message, [](unsigned char c) { return c < ' '; }, '?');
    throw std::runtime_error(message);
  }
}

}  // namespace ebbscale::kernels
