// Reads the constants of an ONNX file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace onnx {
class TensorProto;
}

namespace ebbscale::kernels {

inline constexpr std::uintmax_t max_model_bytes = 64 << 20;

struct Constant {
  std::vector<std::int64_t> shape;
  std::vector<float> values;  // integers too: models hold only small ones
};

class ConstantReader {
 public:
  // External data is read from this folder and those below it, and from nowhere else.
  explicit ConstantReader(const std::filesystem::path& folder)
      : folder_(std::filesystem::canonical(folder)) {}

  // Throws Unsupported for an element type that the kernels lack, and for more than
  // max_model_bytes in all; std::runtime_error for damage.
  Constant read(const onnx::TensorProto& tensor);

  // Counts against the same limit.
  Constant copy(const Constant& constant);

 private:
  void spend(std::uintmax_t bytes);
  std::string external_bytes(const onnx::TensorProto& tensor, std::size_t size) const;

  std::filesystem::path folder_;
  std::uintmax_t bytes_left_ = max_model_bytes;
};

}  // namespace ebbscale::kernels
