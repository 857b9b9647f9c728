#pragma once

#include <vector>

#include "daemon/engine/engine.h"

namespace ebbscale::v1 {
class Status;
}

namespace ebbscale::daemon {

class SharedMemory;

// What there is to serve.
struct Served {
  const kernels::DeviceInfo& device;
  const std::vector<Model>& models;
  Engine& engine;
  const Launcher& launcher;
  Heat& heat;
  SharedMemory& shared_memory;
};

void describe(const Served& served, v1::Status& status);

}  // namespace ebbscale::daemon
