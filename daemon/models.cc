#include "daemon/models.h"

#include <spdlog/spdlog.h>

#include "kernels/graph/onnx_loader.h"

namespace ebbscale::daemon {

std::vector<Model> load_models(kernels::Runtime& runtime, const std::vector<ModelFile>& files) {
  std::vector<Model> models;
  for (const auto& [name, path] : files) {
    auto [network, fallback_reason] = runtime.prepare(kernels::load_onnx(path));
    if (!fallback_reason.empty()) spdlog::warn("model {}: {}", name, fallback_reason);
    spdlog::info("model {}: {} exits, on the {} kernels, on {}", name, network.graph().exit_count(),
                 network.family().name(), runtime.device().info().name);
    models.push_back({name, std::move(network), std::move(fallback_reason)});
  }
  return models;
}

}  // namespace ebbscale::daemon
