#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include "daemon/commands/commands.h"
#include "daemon/launch/calibration.h"
#include "daemon/launch/table_file.h"

namespace ebbscale::daemon {
namespace {

// Redraws only when it has changed, since it is called between timed runs.
class ProgressBar {
 public:
  void show(double share) {
    constexpr int width = 40;
    const int percent = static_cast<int>(100 * share);
    if (!on_terminal_ || std::exchange(shown_, percent) == percent) return;
    fmt::print(stderr, "\rmeasuring [{:<{}}] {}%", std::string(percent * width / 100, '#'), width,
               percent);
  }

  void erase() const {
    if (on_terminal_) fmt::print(stderr, "\r\033[K");
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) == 1;
  int shown_ = -1;
};

void print_table(const governor::LaunchTable& table) {
  const governor::LaunchGrid& grid = table.grid;
  fmt::print("The best number of kernels a flush, in a run of {} (overhead ± noise, µs)\n\n",
             grid.kernels);
  fmt::print("{:>10}  execution\n{:>10}", "", "generation");
  for (const double execution_us : grid.execution_us) fmt::print("{:>14.0f} µs", execution_us);
  for (std::size_t n = 0; n < grid.generation_us.size(); ++n) {
    fmt::print("\n{:>7.0f} µs", grid.generation_us[n]);
    for (std::size_t m = 0; m < grid.execution_us.size(); ++m) {
      const int count = table.best[n][m];
      fmt::print("{:>17}",
                 fmt::format("{} ({:.0f}±{:.0f})", count, table.overhead_us[count - 1][n][m],
                             table.noise_us[count - 1][n][m]));
    }
  }
  if (!table.driver_waits_for_flush()) {
    fmt::print("\n\nThis driver starts kernels without a flush, so a frame is flushed once.\n");
    return;
  }
  const governor::DriverCosts& costs = table.costs;
  fmt::print("\n\nFitted: a flush costs the host {:.0f} µs and the device {:.0f} µs; ",
             costs.flush_us, costs.submit_us);
  fmt::print("{:.0f} µs lie between kernels.\n", costs.gap_us);
}

}  // namespace

void calibrate(const Config& config, const CalibrateOptions& options) {
  kernels::Runtime runtime(config.kernels);
  ProgressBar bar;
  const governor::LaunchTable table = calibrate_launches(
      runtime.programs(), options.quick, {.before_run = [&](double share) { bar.show(share); }});
  bar.erase();

  const TableFile file(config.kernels.state_dir, runtime.device().info());
  if (options.json) {
    fmt::print("{}", file.json_of(table));
  } else {
    fmt::print("{}\n", runtime.device().info().name);
    print_table(table);
  }
  std::fflush(stdout);
  if (!file.save(table))
    throw std::runtime_error("the table is not saved; give another --state-dir");
  fmt::print(stderr, "Saved in {}; `serve` reads it when it starts.\n", file.path().string());
}

}  // namespace ebbscale::daemon
