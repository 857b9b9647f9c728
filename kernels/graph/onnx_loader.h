#pragma once

#include <filesystem>

#include "kernels/graph/graph.h"

namespace ebbscale::kernels {

// Loads a luma x2 model. Throws one line that names the file and all that is wrong with it.
Graph load_onnx(const std::filesystem::path& file);

}  // namespace ebbscale::kernels
