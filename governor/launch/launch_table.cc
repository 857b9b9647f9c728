#include "governor/launch/launch_table.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "proto/median.h"

namespace ebbscale::governor {
namespace {

// For normal noise, from the median absolute deviation to the standard error of one median.
constexpr double deviation_to_error = 1.4826 * 1.2533;

double standard_error(std::vector<double> values) {
  const double middle = proto::median(values);
  for (double& value : values) value = std::abs(value - middle);
  return deviation_to_error * proto::median(values) / std::sqrt(values.size());
}

// The largest count whose overhead is within the noise of the least.
int best_count(const LaunchTable& table, std::size_t n, std::size_t m) {
  const auto overhead = [&](int count) { return table.overhead_us[count - 1][n][m]; };
  int least = 1;
  for (int count = 2; count <= table.grid.counts; ++count) {
    if (overhead(count) < overhead(least)) least = count;
  }
  int count = table.grid.counts;
  while (overhead(count) > overhead(least) + table.noise_us[least - 1][n][m]) --count;
  return count;
}

double departure_us(const LaunchTable& table, const DriverCosts& costs, int count, std::size_t n,
                    std::size_t m) {
  const KernelTime each{table.grid.generation_us[n], table.grid.execution_us[m]};
  return table.overhead_us[count - 1][n][m] -
         pipeline_overhead_us(costs, each, table.grid.kernels, count);
}

// Absolute errors, each against its run's length: a few disturbed cells then count for little.
double misfit(const LaunchTable& table, const DriverCosts& costs) {
  const LaunchGrid& grid = table.grid;
  double sum = 0;
  for (int count = 1; count <= grid.counts; ++count) {
    for (std::size_t n = 0; n < grid.generation_us.size(); ++n) {
      for (std::size_t m = 0; m < grid.execution_us.size(); ++m) {
        sum += std::abs(departure_us(table, costs, count, n, m)) /
               std::max(grid.generation_us[n], grid.execution_us[m]);
      }
    }
  }
  return sum;
}

// A seeded random descent, since the misfit has corners and there are only four unknowns.
DriverCosts fit_costs(const LaunchTable& table) {
  std::mt19937 random;
  std::normal_distribution<double> normal;
  DriverCosts best;
  double least = misfit(table, best);
  for (int attempt = 0; attempt < 6000; ++attempt) {
    const double step_us = std::pow(10, attempt % 8 * 0.5 - 1);
    const auto moved = [&](double value, double scale) {
      return std::max(0.0, value + scale * step_us * normal(random));
    };
    const DriverCosts costs{moved(best.latency_us, 4), moved(best.flush_us, 1),
                            moved(best.submit_us, 1), moved(best.gap_us, 0.2)};
    if (const double error = misfit(table, costs); error < least) {
      least = error;
      best = costs;
    }
  }
  return best;
}

// Least squares, on what the pipeline leaves unexplained.
Curve fit_curve(const LaunchTable& table, int count, std::size_t m) {
  const auto& generation_us = table.grid.generation_us;
  const auto points = static_cast<double>(generation_us.size());
  double x = 0, y = 0, xx = 0, xy = 0;
  for (std::size_t n = 0; n < generation_us.size(); ++n) {
    const double departure = departure_us(table, table.costs, count, n, m);
    x += generation_us[n];
    y += departure;
    xx += generation_us[n] * generation_us[n];
    xy += generation_us[n] * departure;
  }
  const double slope = (points * xy - x * y) / (points * xx - x * x);
  return {(y - slope * x) / points, slope};
}

}  // namespace

LaunchTable make_launch_table(LaunchGrid grid,
                              const std::vector<Matrix<std::vector<double>>>& repeats_us) {
  const std::size_t rows = grid.generation_us.size(), columns = grid.execution_us.size();
  LaunchTable table{.grid = std::move(grid)};
  table.overhead_us.assign(table.grid.counts, Matrix<double>(rows));
  table.noise_us = table.overhead_us;
  table.best.resize(rows);
  for (std::size_t n = 0; n < rows; ++n) {
    for (std::size_t m = 0; m < columns; ++m) {
      for (int l = 0; l < table.grid.counts; ++l) {
        table.overhead_us[l][n].push_back(proto::median(repeats_us[l][n][m]));
        table.noise_us[l][n].push_back(standard_error(repeats_us[l][n][m]));
      }
      table.best[n].push_back(best_count(table, n, m));
    }
  }
  table.costs = fit_costs(table);
  for (int count = 1; count <= table.grid.counts; ++count) {
    auto& curves = table.curves.emplace_back();
    for (std::size_t m = 0; m < columns; ++m) curves.push_back(fit_curve(table, count, m));
  }
  return table;
}

// The pipeline carries the answer beyond the grid, and to runs of another length: a short run
// wants smaller batches, since filling and draining are more of it. The measured departure from the
// pipeline is interpolated within the grid, and held at its edge.
double LaunchTable::overhead_at(KernelTime each, int kernels, int count) const {
  const auto& columns = grid.execution_us;
  const double generation_us =
      std::clamp(each.generation_us, grid.generation_us.front(), grid.generation_us.back());
  const auto departure = [&](std::size_t m) {
    const Curve& curve = curves[std::min(count, grid.counts) - 1][m];
    return curve.offset_us + curve.slope * generation_us;
  };
  std::size_t m = 0;
  while (m + 2 < columns.size() && columns[m + 1] < each.execution_us) ++m;
  const double share = (each.execution_us - columns[m]) / (columns[m + 1] - columns[m]);
  const double measured = std::lerp(departure(m), departure(m + 1), std::clamp(share, 0.0, 1.0));
  return pipeline_overhead_us(costs, each, kernels, count) +
         measured * std::min(1.0, 1.0 * kernels / grid.kernels);
}

int LaunchTable::count_for(KernelTime each, int kernels) const {
  int best_so_far = kernels;
  double least_us = overhead_at(each, kernels, kernels);
  const double negligible_us = negligible_share * (least_us + kernels * each.execution_us);
  for (int count = kernels - 1; count >= 1; --count) {
    const double overhead = overhead_at(each, kernels, count);
    if (overhead < least_us - negligible_us) {
      least_us = overhead;
      best_so_far = count;
    }
  }
  return best_so_far;
}

// A driver that waits leaves the device idle while the whole first batch is generated.
bool LaunchTable::driver_waits_for_flush() const {
  const double first_batch_us = grid.counts * grid.generation_us.back();
  return overhead_us.back().back().back() > first_batch_us / 2;
}

}  // namespace ebbscale::governor
