#pragma once

#include <filesystem>
#include <string>

#include "kernels/graph/graph.h"

namespace ebbscale::kernels {

// Loads a luma x2 model. Throws one line that names the file and all that is wrong with it.
Graph load_onnx(const std::filesystem::path& file);

// The same for a file's bytes. External weights are looked for in `folder`.
Graph from_onnx(const std::string& bytes, const std::filesystem::path& folder);

}  // namespace ebbscale::kernels
