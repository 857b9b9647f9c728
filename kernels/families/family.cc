#include "kernels/families/family.h"

#include <stdexcept>

#include "kernels/frames/motion_rules.h"

namespace ebbscale::kernels {

std::vector<Chain> Family::chains(const Graph& graph) const {
  return find_chains(graph, [&](const Chain& chain) { return fuses(graph, chain); });
}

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

}  // namespace ebbscale::kernels
