#include "governor/launch/pipeline.h"

#include <algorithm>
#include <limits>

namespace ebbscale::governor {
namespace {

constexpr int most_batches = 32;  // bounds the search

}  // namespace

double pipeline_overhead_us(const DriverCosts& costs, KernelTime each, int kernels, int count) {
  const int batches = (kernels + count - 1) / count;
  // The end, if the device never waits again once this batch (from 1) is flushed.
  const auto end_after = [&](int batch) {
    const double flushed =
        std::min(batch * count, kernels) * each.generation_us + batch * costs.flush_us;
    return flushed + (batches - batch + 1) * costs.submit_us +
           (kernels - (batch - 1) * count) * (each.execution_us + costs.gap_us);
  };
  // It is linear over the full batches, so only the ends of that range can be the latest.
  const double end =
      std::max({end_after(1), end_after(std::max(1, batches - 1)), end_after(batches)});
  return costs.latency_us + end - kernels * each.execution_us;
}

std::vector<int> best_batches(const DriverCosts& costs, std::span<const KernelTime> kernels) {
  const int total = static_cast<int>(kernels.size());
  std::vector<double> host{0}, device{0};  // sums over the first i kernels
  for (const KernelTime& kernel : kernels) {
    host.push_back(host.back() + kernel.generation_us);
    device.push_back(device.back() + kernel.execution_us + costs.gap_us);
  }

  // best[b][i]: the soonest that the first i kernels can end in b batches.
  struct Way {
    double end_us = std::numeric_limits<double>::infinity();
    int last_batch = 0;
  };
  const int most = std::min(total, most_batches);
  std::vector best(most + 1, std::vector<Way>(total + 1));
  best[0][0].end_us = 0;
  double soonest_us = best[0][total].end_us;
  for (int b = 1; b <= most; ++b) {
    for (int i = b; i <= total; ++i) {
      for (int from = b - 1; from < i; ++from) {
        const double start = std::max(best[b - 1][from].end_us, host[i] + b * costs.flush_us);
        const double end = start + costs.submit_us + device[i] - device[from];
        if (end < best[b][i].end_us) best[b][i] = {end, i - from};
      }
    }
    soonest_us = std::min(soonest_us, best[b][total].end_us);
  }

  int count = 0;
  while (best[count][total].end_us > soonest_us * (1 + negligible_share)) ++count;
  std::vector<int> batches(count);
  for (int left = total; count > 0; --count) {
    left -= batches[count - 1] = best[count][left].last_batch;
  }
  return batches;
}

}  // namespace ebbscale::governor
