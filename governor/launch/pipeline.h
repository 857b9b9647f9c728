// The host and the device as two stages of a pipeline: the host generates a batch of kernels and
// flushes it, and the device runs it while the host generates the next. Times are microseconds.
#pragma once

#include <span>
#include <vector>

namespace ebbscale::governor {

struct KernelTime {
  double generation_us = 0;  // the host's, to prepare and enqueue it
  double execution_us = 0;
};

// What a driver charges. launch_table.h fits these to measurements.
struct DriverCosts {
  double latency_us = 0;  // once a run
  double flush_us = 0;    // to the host, for each batch
  double submit_us = 0;   // to the device, for each batch
  double gap_us = 0;      // to the device, for each kernel
};

// The launch overhead of `kernels` equal kernels, flushed `count` at a time.
double pipeline_overhead_us(const DriverCosts& costs, KernelTime each, int kernels, int count);

// The batch sizes with which these kernels finish soonest; of near equals, the fewest batches.
std::vector<int> best_batches(const DriverCosts& costs, std::span<const KernelTime> kernels);

// A gain of less than this share of a run's time is not worth another flush.
inline constexpr double negligible_share = 0.003;

}  // namespace ebbscale::governor
