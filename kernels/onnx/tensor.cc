#include "kernels/onnx/tensor.h"

#include <cstring>
#include <fstream>

#include "kernels/graph/graph_builder.h"
#include "onnx/onnx.pb.h"

namespace ebbscale::kernels {
namespace {

template <typename Element>
std::vector<float> decode(const std::string& bytes, const auto& listed) {
  if (bytes.empty()) return {listed.begin(), listed.end()};
  std::vector<Element> elements(bytes.size() / sizeof(Element));
  std::memcpy(elements.data(), bytes.data(), elements.size() * sizeof(Element));
  return {elements.begin(), elements.end()};
}

}  // namespace

void ConstantReader::spend(std::uintmax_t bytes) {
  if (bytes > bytes_left_) throw Unsupported("with more than the limit of 64 MB of weights");
  bytes_left_ -= bytes;
}

Constant ConstantReader::copy(const Constant& constant) {
  spend(constant.values.size() * sizeof(float));
  return constant;
}

Constant ConstantReader::read(const onnx::TensorProto& tensor) {
  const bool integers = tensor.data_type() == onnx::TensorProto::INT64;
  if (!integers && tensor.data_type() != onnx::TensorProto::FLOAT) {
    throw Unsupported("with constants that are not 32-bit floats");
  }
  const std::size_t element = integers ? sizeof(std::int64_t) : sizeof(float);
  std::uintmax_t size = element;
  for (const std::uintmax_t side : tensor.dims()) {
    size = std::min(size * std::min(side, max_model_bytes), 2 * max_model_bytes);
  }
  spend(size);

  const bool external = tensor.data_location() == onnx::TensorProto::EXTERNAL;
  const std::string bytes = external ? external_bytes(tensor, size) : tensor.raw_data();
  if (!bytes.empty() && bytes.size() != size) {
    throw std::runtime_error("a constant's data does not match its shape");
  }
  Constant constant{{tensor.dims().begin(), tensor.dims().end()},
                    integers ? decode<std::int64_t>(bytes, tensor.int64_data())
                             : decode<float>(bytes, tensor.float_data())};
  if (constant.values.size() * element != size) {
    throw std::runtime_error("a constant's data does not match its shape");
  }
  return constant;
}

std::string ConstantReader::external_bytes(const onnx::TensorProto& tensor,
                                           std::size_t size) const {
  std::string location;
  std::streamoff offset = 0;
  for (const auto& entry : tensor.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset") offset = std::strtoll(entry.value().c_str(), nullptr, 10);
  }
  const auto file = std::filesystem::weakly_canonical(folder_ / location);
  if (*file.lexically_relative(folder_).begin() == "..") {
    throw std::runtime_error("its weights file " + location + " is outside the model's folder");
  }
  if (!std::filesystem::is_regular_file(file)) {
    throw std::runtime_error("its weights file " + location + " is missing; keep it beside it");
  }
  std::string bytes(size, '\0');
  if (!std::ifstream(file, std::ios::binary).seekg(offset).read(bytes.data(), std::ssize(bytes))) {
    throw std::runtime_error("its weights file " + location + " is cut short or unreadable");
  }
  return bytes;
}

}  // namespace ebbscale::kernels
