// Launch overhead, measured for each issue count (the kernels between two flushes) over a grid of
// generation and execution times, and the counts that follow from it.
#pragma once

#include <vector>

#include "governor/launch/pipeline.h"

namespace ebbscale::governor {

template <typename T>
using Matrix = std::vector<std::vector<T>>;

struct LaunchGrid {
  std::vector<double> generation_us;  // N, rising
  std::vector<double> execution_us;   // M, rising
  int counts = 0;                     // L: the issue counts are 1 to this
  int kernels = 0;                    // in every run
};

// Overhead against generation time g, for one count and one execution time, is the pipeline's
// overhead + offset_us + slope * g.
struct Curve {
  double offset_us = 0;
  double slope = 0;
};

struct LaunchTable {
  LaunchGrid grid;
  std::vector<Matrix<double>> overhead_us;  // L x N x M: the median of the repeats
  std::vector<Matrix<double>> noise_us;     // and its standard error
  Matrix<int> best;                         // N x M
  DriverCosts costs;
  Matrix<Curve> curves;  // L x M

  // From the curves, so for any times, any count and a run of any length.
  double overhead_at(KernelTime each, int kernels, int count) const;
  int count_for(KernelTime each, int kernels) const;
  // False if the driver was seen to start kernels before their flush. No count gains anything then.
  bool driver_waits_for_flush() const;
};

// `repeats_us` is L x N x M lists of measured overheads.
LaunchTable make_launch_table(LaunchGrid grid,
                              const std::vector<Matrix<std::vector<double>>>& repeats_us);

}  // namespace ebbscale::governor
