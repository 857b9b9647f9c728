#include "client/phone/weights_files.h"

#include <google/protobuf/unknown_field_set.h>

#include <vector>

namespace ebbscale::client {
namespace {

namespace protobuf = google::protobuf;

// Field numbers in onnx.proto. So few are needed that the client does without the schema.
constexpr int model_graph = 7;
constexpr int graph_node = 1;
constexpr int graph_initializer = 5;
constexpr int node_attribute = 5;
constexpr int attribute_tensor = 5;
constexpr int tensor_external_data = 13;
constexpr int entry_key = 1;
constexpr int entry_value = 2;

using Values = std::vector<std::string>;

// The strings or the encoded messages that `messages` have in one field.
Values field(const Values& messages, int number) {
  Values values;
  for (const std::string& message : messages) {
    protobuf::UnknownFieldSet fields;
    if (!fields.ParseFromString(message)) continue;
    for (int i = 0; i < fields.field_count(); ++i) {
      const protobuf::UnknownField& one = fields.field(i);
      if (one.number() == number && one.type() == protobuf::UnknownField::TYPE_LENGTH_DELIMITED) {
        values.emplace_back(one.length_delimited());
      }
    }
  }
  return values;
}

}  // namespace

std::set<std::string> weights_files(const std::string& model) {
  const Values graph = field({model}, model_graph);
  const Values initializers = field(graph, graph_initializer);
  const Values constants = field(field(field(graph, graph_node), node_attribute), attribute_tensor);
  std::set<std::string> names;
  for (const Values* tensors : {&initializers, &constants}) {
    for (const std::string& entry : field(*tensors, tensor_external_data)) {
      if (field({entry}, entry_key) != Values{"location"}) continue;
      for (const std::string& name : field({entry}, entry_value)) names.insert(name);
    }
  }
  return names;
}

}  // namespace ebbscale::client
