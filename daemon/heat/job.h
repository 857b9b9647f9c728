#pragma once

#include <cstdint>

#include "governor/job.h"
#include "kernels/graph/graph.h"

namespace ebbscale::daemon {

// Unpaced frames of a model, in the plain numbers that the governor takes. An exit of 0 pins none.
inline governor::Job job_of(const kernels::Graph& graph, std::int64_t pixels = 0,
                            int pinned_exit = 0) {
  governor::Job job{.pixels = pixels};
  for (int exit = 1; exit <= graph.exit_count(); ++exit) {
    job.exits.push_back({.macs_per_pixel = static_cast<double>(graph.macs_per_pixel(exit)),
                         .psnr_db = graph.exits[exit - 1].psnr_db});
    auto& layers = job.exits.back().layers;
    if (graph.uses_history(exit)) {
      layers.push_back(
          {kernels::moved_input, kernels::motion_macs_per_pixel + kernels::warp_macs_per_pixel});
    }
    for (const int layer : graph.layers_for(exit)) {
      layers.push_back({layer, static_cast<double>(graph.layers[layer].macs_per_pixel)});
    }
  }
  if (pinned_exit > 0) job.pinned_exit = pinned_exit;
  return job;
}

}  // namespace ebbscale::daemon
