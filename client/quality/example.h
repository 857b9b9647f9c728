#pragma once

#include <string>
#include <vector>

#include "client/quality/metrics.h"

namespace ebbscale::client {

// One picture or one clip, as a test for an upscaler.
struct Example {
  std::vector<Luma> originals;      // frame by frame, all of one size
  std::vector<std::string> halved;  // each at exactly half that size, as the daemon takes it
  bool has_chroma = false;          // whether `halved` is 4:2:0, or grey
  Metric metric;
  Fidelity baseline;  // a plain scaler's, as a mean over the frames
};

}  // namespace ebbscale::client
