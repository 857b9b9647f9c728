#include "daemon/launch/calibration.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "kernels/network/launch_probe.h"

namespace ebbscale::daemon {
namespace {

using kernels::LaunchProbe;
using kernels::Microseconds;

struct Effort {
  int counts, repeats;
  std::vector<double> added_generation_us;  // to the least that the driver allows
  std::vector<double> execution_us;
};

Effort effort_of(bool quick) {
  if (quick) return {8, 5, {5, 30, 100, 300}, {20, 100, 400}};
  return {16, 7, {5, 25, 70, 180, 450}, {10, 30, 90, 270, 800}};
}

class Calibration {
 public:
  Calibration(kernels::ProgramCache& programs, const CalibrationHooks& hooks)
      : probe_(programs), hooks_(hooks) {}

  governor::LaunchTable run(const Effort& effort) {
    governor::LaunchGrid grid{.counts = effort.counts, .kernels = 4 * effort.counts};
    const std::vector<int> steps = find_axes(effort, grid);

    struct Cell {
      int count;
      std::size_t n, m;
    };
    std::vector<Cell> cells;
    for (int count = 1; count <= grid.counts; ++count) {
      for (std::size_t n = 0; n < grid.generation_us.size(); ++n) {
        for (std::size_t m = 0; m < steps.size(); ++m) cells.push_back({count, n, m});
      }
    }

    // Shuffled, so that drift in the clock or in other work falls on no count in particular.
    std::mt19937 random;
    std::vector repeats_us(
        grid.counts, governor::Matrix<std::vector<double>>(grid.generation_us.size(),
                                                           governor::Matrix<double>(steps.size())));
    for (int repeat = 0; repeat < effort.repeats; ++repeat) {
      std::ranges::shuffle(cells, random);
      for (const auto& [count, n, m] : cells) {
        const auto result =
            measure({grid.kernels, count, Microseconds(grid.generation_us[n]), steps[m]});
        repeats_us[count - 1][n][m].push_back(result.overhead.count());
        share_done_ += 1.0 / effort.repeats / cells.size();
      }
    }
    return make_launch_table(std::move(grid), repeats_us);
  }

 private:
  LaunchProbe::Result measure(const LaunchProbe::Series& series) const {
    while (true) {
      hooks_.before_run(share_done_);
      if (const auto result = probe_.measure(series, hooks_.disturbed)) return *result;
    }
  }

  // Fills in the grid's times, and returns the loop steps for each execution time.
  std::vector<int> find_axes(const Effort& effort, governor::LaunchGrid& grid) const {
    const auto sample = [&](int steps) { return measure({grid.counts, grid.counts, {}, steps}); };
    sample(1);  // drivers finish compiling at the first launch
    const auto idle = sample(1);
    for (const double added_us : effort.added_generation_us) {
      grid.generation_us.push_back(std::round(idle.generation.count() + added_us));
    }

    std::vector<int> all_steps;
    double steps = 1000;
    for (const double added_us : effort.execution_us) {
      for (int round = 0; round < 3; ++round) {
        const double took_us = (sample(static_cast<int>(steps)).execution - idle.execution).count();
        steps = std::clamp(steps * added_us / std::max(took_us, added_us / 20), 1.0, 1e8);
      }
      all_steps.push_back(static_cast<int>(steps));
      grid.execution_us.push_back(std::round(idle.execution.count() + added_us));
    }
    return all_steps;
  }

  LaunchProbe probe_;
  const CalibrationHooks& hooks_;
  double share_done_ = 0;
};

}  // namespace

governor::LaunchTable calibrate_launches(kernels::ProgramCache& programs, bool quick,
                                         const CalibrationHooks& hooks) {
  return Calibration(programs, hooks).run(effort_of(quick));
}

}  // namespace ebbscale::daemon
