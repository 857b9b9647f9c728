#pragma once

#include <filesystem>
#include <string>

#include "kernels/graph/graph.h"

namespace ebbscale::kernels {

// The inputs that a model with history has, besides the luma.
inline constexpr const char* moved_input_name = "moved_input";
inline constexpr const char* moved_output_name = "moved_output";

// Loads a luma x2 model. Throws one line that names the file and all that is wrong with it.
Graph load_onnx(const std::filesystem::path& file);

// Its two halves. External weights are looked for in `folder`.
std::string read_model_file(const std::filesystem::path& file);
Graph from_onnx(const std::string& bytes, const std::filesystem::path& folder);

}  // namespace ebbscale::kernels
