// The models that the daemon serves, ready to run.
#pragma once

#include <string>
#include <vector>

#include "daemon/config.h"
#include "kernels/runtime.h"

namespace ebbscale::daemon {

struct Model {
  std::string name;
  kernels::Network network;
  std::string kernels_note;  // set if it runs on slower kernels than those asked for

  const kernels::Graph& graph() const { return network.graph(); }
};

// The config's models, compressed if it has QoS settings.
std::vector<Model> load_models(kernels::Runtime& runtime, const Config& config);

}  // namespace ebbscale::daemon
