#include "daemon/engine/kernel_speeds.h"

#include <algorithm>
#include <cmath>

namespace ebbscale::daemon {
namespace {

using governor::Seconds;

constexpr Seconds memory{0.005};
// A kernel with little arithmetic takes about as long as one with this many MACs a pixel.
constexpr double least_macs = 256;

double row_outputs(const kernels::Launch& launch) {
  return 1.0 * launch.extent.columns * launch.extent.channels;
}

}  // namespace

Seconds KernelSpeeds::row_time(const kernels::Launch& launch, const kernels::Family& family) const {
  if (const auto found = sums_.find(launch.kernel); found != sums_.end()) {
    return found->second.time / found->second.outputs * row_outputs(launch);
  }
  const double macs =
      std::max(launch.macs / launch.extent.rows, least_macs * launch.extent.columns);
  return Seconds(macs / (family.name() == "plain" ? 1e9 : 1e11));
}

void KernelSpeeds::add(const kernels::Launch& launch, int rows, Seconds took) {
  Sums& sums = sums_[launch.kernel];
  const double kept = std::exp(-std::max(took, Seconds(0)) / memory);
  sums = {sums.time * kept + took, sums.outputs * kept + row_outputs(launch) * rows};
}

}  // namespace ebbscale::daemon
