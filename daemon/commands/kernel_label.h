#pragma once

#include <string>

#include "kernels/graph/graph.h"

namespace ebbscale::daemon {

// Such as "conv 3x3 16>16".
inline std::string kernel_label(const kernels::Layer& layer) {
  using std::to_string;
  return (layer.is_exit ? "exit " : "conv ") + to_string(layer.side) + "x" + to_string(layer.side) +
         " " + to_string(layer.in_channels) + ">" + to_string(layer.out_channels);
}

}  // namespace ebbscale::daemon
