#include <random>

#include "governor/launch/flush_plan.h"
#include "tests/support/catch.h"

namespace ebbscale::governor {
namespace {

constexpr DriverCosts driver{.latency_us = 80, .flush_us = 150, .submit_us = 90, .gap_us = 6};

// Plays a run out kernel by kernel. `ends_batch` takes an index and the kernels pending.
double finish_us(const std::vector<KernelTime>& kernels, auto ends_batch) {
  double host = 0, device = 0, batch = 0;
  int pending = 0;
  for (int i = 0; i < std::ssize(kernels); ++i) {
    host += kernels[i].generation_us;
    batch += kernels[i].execution_us + driver.gap_us;
    if (!ends_batch(i, ++pending) && i + 1 < std::ssize(kernels)) continue;
    host += driver.flush_us;
    device = std::max(device, host) + driver.submit_us + std::exchange(batch, 0);
    pending = 0;
  }
  return device + driver.latency_us;
}

double finish_us(const std::vector<KernelTime>& kernels, int count) {
  return finish_us(kernels, [&](int, int pending) { return pending == count; });
}

double best_fixed_us(const std::vector<KernelTime>& kernels) {
  double best = finish_us(kernels, 1);
  for (int count = 2; count <= std::ssize(kernels); ++count) {
    best = std::min(best, finish_us(kernels, count));
  }
  return best;
}

// As calibration would measure that driver, with noise and now and then a gross disturbance.
std::shared_ptr<const LaunchTable> measured_table() {
  const LaunchGrid grid{{25, 50, 120, 320}, {20, 100, 400}, 8, 32};
  std::mt19937 random;
  std::normal_distribution noise(0.0, 10.0);
  std::vector repeats(8, Matrix<std::vector<double>>(4, Matrix<double>(3)));
  for (int i = 0; i < 8 * 4 * 3 * 5; ++i) {
    const int l = i % 8, n = i / 8 % 4, m = i / 32 % 3;
    const std::vector run(32, KernelTime{grid.generation_us[n], grid.execution_us[m]});
    repeats[l][n][m].push_back(finish_us(run, l + 1) - 32 * grid.execution_us[m] + noise(random) +
                               (i % 23 == 0 ? 5000 : 0));
  }
  return std::make_shared<const LaunchTable>(make_launch_table(grid, repeats));
}

const std::shared_ptr<const LaunchTable>& table() {
  static const auto once = measured_table();
  return once;
}

FlushPlan learnt_plan(LaunchMode mode, const std::vector<KernelTime>& kernels) {
  FlushPlan plan({mode});
  plan.learn(kernels, 600);
  plan.prepare(table(), 600);
  return plan;
}

int first_count(const FlushPlan& plan, double generation_us) {
  int count = 1;
  while (count < 60 && !plan.flushes_after(count - 1, count, generation_us)) ++count;
  return count;
}

TEST_CASE("the fit finds the driver's costs through the noise") {
  CHECK(table()->costs.flush_us == Approx(driver.flush_us).epsilon(0.03));
  CHECK(table()->costs.submit_us == Approx(driver.submit_us).epsilon(0.03));
  CHECK(table()->costs.gap_us == Approx(driver.gap_us).margin(1));
}

TEST_CASE("the lookup table takes the least overhead, and within noise fewer flushes") {
  std::vector repeats(3, Matrix<std::vector<double>>(2, Matrix<double>(2, {500, 500, 500})));
  repeats[0][0][0] = {99, 100, 101};
  repeats[1][0][0] = {120, 120, 120};
  repeats[0][1][0] = {50, 100, 150};
  repeats[1][1][0] = {120, 120, 120};
  CHECK(make_launch_table({{10, 20}, {10, 20}, 3, 12}, repeats).best ==
        Matrix<int>{{1, 3}, {2, 3}});
}

TEST_CASE("the count looked up is near the best, between and beyond the grid, at any length") {
  const int kernels = GENERATE(4, 14, 32, 63, 200);
  const KernelTime each{GENERATE(10.0, 80.0, 900.0), GENERATE(8.0, 60.0, 250.0, 5000.0)};
  CAPTURE(kernels, each.generation_us, each.execution_us);
  const std::vector run(kernels, each);
  CHECK(finish_us(run, table()->count_for(each, kernels)) < 1.02 * best_fixed_us(run));
}

TEST_CASE("a sequence beats every fixed count on uneven kernels") {
  std::vector run(40, KernelTime{60, 15});
  run[1].execution_us = 2500;
  const FlushPlan plan = learnt_plan(LaunchMode::sequence, run);
  CHECK(first_count(plan, 60) == 2);  // the long kernel starts at once, and hides the host's work
  const auto planned = [&](int index, int pending) {
    return plan.flushes_after(index, pending, 60);
  };
  CHECK(finish_us(run, planned) < 0.9 * best_fixed_us(run));
}

TEST_CASE("only the dynamic mode follows the generation time within a frame") {
  const std::vector run(60, KernelTime{20, 300});
  const FlushPlan dynamic = learnt_plan(LaunchMode::dynamic, run);
  const FlushPlan mean = learnt_plan(LaunchMode::mean, run);
  CHECK(first_count(dynamic, 20) == first_count(mean, 20));
  CHECK(first_count(dynamic, 250) < first_count(dynamic, 20));
  CHECK(first_count(mean, 250) == first_count(mean, 20));
}

TEST_CASE("a profile ignores a stray frame, and is scaled to the clock") {
  FlushPlan plan({});
  for (const double execution_us : {100, 9000, 100}) plan.learn({{30, execution_us}}, 600);
  CHECK(plan.profile(300)[0].execution_us == 200);
  CHECK(plan.profile(300)[0].generation_us == 30);
}

TEST_CASE("a driver that starts kernels without a flush gets one flush a frame") {
  // As measured on an H100: whatever the count, only a slow host leaves the device idle.
  const Matrix<std::vector<double>> any_count{{{94}, {94}}, {{28439}, {93}}};
  const auto eager = std::make_shared<const LaunchTable>(
      make_launch_table({{17, 462}, {16, 806}, 16, 64}, std::vector(16, any_count)));
  CHECK_FALSE(eager->driver_waits_for_flush());
  CHECK(table()->driver_waits_for_flush());
  FlushPlan plan({GENERATE(LaunchMode::mean, LaunchMode::sequence, LaunchMode::dynamic)});
  plan.learn(std::vector(60, KernelTime{20, 20}), 1);
  plan.prepare(eager, 1);
  CHECK(first_count(plan, 20) == 60);
}

TEST_CASE("without a table, only a fixed count flushes early") {
  for (const auto mode :
       {LaunchMode::mean, LaunchMode::sequence, LaunchMode::dynamic, LaunchMode::fixed}) {
    FlushPlan plan({mode, 7});
    plan.learn(std::vector(60, KernelTime{100, 100}), 1);
    plan.prepare(nullptr, 1);
    CHECK(first_count(plan, 100) == (mode == LaunchMode::fixed ? 7 : 60));
  }
}

}  // namespace
}  // namespace ebbscale::governor
