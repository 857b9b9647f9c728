#pragma once

#include <array>
#include <cmath>

namespace ebbscale::tests {

// What the stand-in library answers. Tests find it with dlsym, as `stand_in_android`.
struct StandInAndroid {
  struct Threshold {
    float headroom;
    int status;
  };

  bool booted = true;
  int service_generation = 0;
  int status = 0;
  float headroom = 0.5F;
  bool has_thresholds = true;
  std::array<Threshold, 4> thresholds = {{{NAN, 0}, {0.8F, 1}, {0.933F, 2}, {1.0F, 3}}};

  int live_managers = 0;
  int status_requests = 0;
  int threshold_requests = 0;
};

}  // namespace ebbscale::tests
