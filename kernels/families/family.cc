#include "kernels/families/family.h"

#include <stdexcept>

#include "kernels/frames/motion_rules.h"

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

std::string motion_options() {
  using namespace motion;
  return define("BLOCK", block) + define("RIM", rim) + define("LEVELS", levels) +
         define("TOP_REACH", top_reach) + define("MARGIN", margin) +
         define("LENGTH_COST", length_cost) + define("NOISE", noise) +
         define("STIFFNESS", stiffness) + define("SNAPS_PER_PIXEL", snaps_per_pixel);
}

std::string layer_options(const Graph& graph, const Layer& layer) {
  std::string options =
      define("OUT_CHANNELS", layer.out_channels) + define("IS_EXIT", layer.is_exit) +
      define("HAS_SLOPE", !layer.slope.empty()) + define("HAS_CLIP", !layer.low.empty()) +
      define("HAS_SIGMOID", layer.sigmoid) + define("HAS_SHIFT", !layer.shift.empty());
  // A term or an operand that the layer lacks has no channels.
  const auto add_tensor = [&](const std::string& name, std::optional<int> tensor) {
    options += define(name + "_CHANNELS", tensor ? graph.channels(*tensor) : 0) +
               define(name + "_IS_INPUT", tensor && is_input(*tensor));
  };
  for (std::size_t i = 0; i < Layer::max_terms; ++i) {
    const Term* term = i < layer.terms.size() ? &layer.terms[i] : nullptr;
    const std::string name = "TERM" + std::to_string(i);
    add_tensor(name, term ? std::optional(term->tensor) : std::nullopt);
    options += define(name + "_SIDE", term ? term->side : 1) +
               define(name + "_EDGE_PADDING", term && term->edge_padding);
  }
  for (const auto& [name, operand] :
       {std::pair{"EARLY", layer.early}, {"FACTOR", layer.factor}, {"LATE", layer.late}}) {
    add_tensor(name, operand ? std::optional(operand->tensor) : std::nullopt);
  }
  return options;
}

}  // namespace ebbscale::kernels
