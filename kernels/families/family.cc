#include "kernels/families/family.h"

#include <stdexcept>

namespace ebbscale::kernels {

std::unique_ptr<Family> make_family(std::string_view name, const DeviceInfo& device) {
  if (name == "auto") name = device.gpu ? "gpu" : "cpu";
  if (name == "cpu") return make_cpu_family(device);
  if (name == "gpu") return make_gpu_family(device);
  if (name == "plain") return make_plain_family();
  throw std::invalid_argument("there is no kernel family called " + std::string(name));
}

std::string define(std::string_view name, int value) {
  return " -D" + std::string(name) + "=" + std::to_string(value);
}

std::string layer_options(const Graph& graph, const Layer& layer) {
  const auto& residual = layer.residual;
  return define("SIDE", layer.side) + define("IN_CHANNELS", layer.in_channels) +
         define("OUT_CHANNELS", layer.out_channels) + define("IS_EXIT", layer.is_exit) +
         define("INPUT_IS_INPUT", layer.input == model_input) +
         define("EDGE_PADDING", layer.edge_padding) + define("HAS_SLOPE", !layer.slope.empty()) +
         define("HAS_CLIP", !layer.low.empty()) + define("HAS_SHIFT", !layer.shift.empty()) +
         define("RESIDUAL_CHANNELS", residual ? graph.channels(residual->tensor) : 0) +
         define("RESIDUAL_IS_INPUT", residual && residual->tensor == model_input) +
         define("LATE_RESIDUAL", residual && residual->after_activation);
}

}  // namespace ebbscale::kernels
