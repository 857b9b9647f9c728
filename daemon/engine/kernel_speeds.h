// How long each kernel takes on this device at its present clock, for any size of frame.
#pragma once

#include <map>

#include "governor/job.h"
#include "kernels/frames/launch_list.h"

namespace ebbscale::daemon {

class KernelSpeeds {
 public:
  // For one of the launch's rows. Until its kernel has run, that is a guess from the family.
  governor::Seconds row_time(const kernels::Launch& launch, const kernels::Family& family) const;
  void add(const kernels::Launch& launch, int rows, governor::Seconds took);

 private:
  // They fade with the time that is added, so a small launch, which is mostly overhead, counts for
  // little.
  struct Sums {
    governor::Seconds time{};
    double outputs = 0;
  };

  std::map<const kernels::Kernel*, Sums> sums_;
};

}  // namespace ebbscale::daemon
