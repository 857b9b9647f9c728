// Finds the best smaller version of a model that meets a quality of service on this device.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "kernels/runtime.h"

namespace ebbscale::kernels {

// For the deepest exit that is kept, on one 4:2:0 frame.
struct Qos {
  int width = 0;
  int height = 0;
  std::optional<double> deadline_ms;
  std::optional<double> memory_mb;
  std::optional<double> max_loss_db;
};

struct Cost {
  double median_ms = 0;
  int macs_per_pixel = 0;
  double memory_mb = 0;  // activations and weights
};

struct Compressed {
  Graph graph;
  Cost before, after;
  bool changed = true;  // false if the original already meets the QoS
  double loss_db = 0;   // on generated pictures, from the original's deepest exit to this one's
};

// Its message says what came nearest.
struct QosOutOfReach : std::runtime_error {
  using runtime_error::runtime_error;
};

Compressed compress(Runtime& runtime, const Graph& original, const Qos& qos);

// Such as "4 exits, 6 layers deep, 16 channels".
std::string shape_text(const Graph& graph);

}  // namespace ebbscale::kernels
