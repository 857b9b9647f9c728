// Newer kernels show a write to devfreq's or cpufreq's limits only after a moment.
#include "daemon/clocks/clock_control.h"

#include "daemon/experiment/run.h"
#include "daemon/heat/device_heat.h"
#include "tests/support/catch.h"
#include "tests/thermal/late_kernel.h"

namespace ebbscale::daemon {
namespace {

using tests::LateKernel;
constexpr auto mhz = LateKernel::mhz;

Config config_for(const LateKernel& kernel) {
  Config config;
  config.sysfs_root = kernel.path();
  config.kernels.state_dir = kernel.path() / "state";
  return config;
}

TEST_CASE("writes that show late are not refused, however many there are") {
  const LateKernel kernel;
  ClockControl control(config_for(kernel), {"*.gpu"});
  for (int change = 0; change < 50; ++change) {
    const int wanted = change % 2 == 0 ? 600 : 900;
    control.set(wanted);
    REQUIRE(kernel.asked() == LateKernel::Limits{wanted * mhz, wanted * mhz});
    kernel.show();
  }
  CHECK(control.report().counts.refused == 0);
  CHECK(control.report().counts.overwritten == 0);
}

TEST_CASE("the limits come back, whatever the files show at the release") {
  const LateKernel kernel;
  ClockControl control(config_for(kernel), {"*.gpu"});
  control.set(600);
  SECTION("the limits from before the write") {}
  SECTION("a thermal cap that has pulled our floor down to the original one") {
    kernel.show({300 * mhz, 300 * mhz});
  }
  control.release();
  CHECK(kernel.asked() == LateKernel::original);
}

TEST_CASE("someone else's floor is honoured, and left in place") {
  const LateKernel kernel;
  ClockControl control(config_for(kernel), {"*.gpu"});
  control.set(300);
  kernel.show({300 * mhz, 600 * mhz});
  thermal::Reading reading;
  control.amend(reading);
  CHECK(reading.gpu_floor_mhz == 600);
  control.set(300);
  CHECK(kernel.asked().cap == 600 * mhz);
  control.release();
  CHECK(kernel.asked() == LateKernel::Limits{900 * mhz, 600 * mhz});
}

TEST_CASE("a boost that ends while the clock is held is not put back") {
  const LateKernel kernel;
  kernel.show({900 * mhz, 600 * mhz});
  ClockControl control(config_for(kernel), {"*.gpu"});
  control.set(900);
  kernel.show();
  kernel.show({900 * mhz, 0});
  control.release();
  CHECK(kernel.asked() == LateKernel::Limits{900 * mhz, 0});
}

TEST_CASE("Android's status is throttling from MODERATE up") {
  const LateKernel kernel;
  ClockControl control(config_for(kernel), {"*.gpu"});
  thermal::Reading reading{.os_status = GENERATE(0, 1, 2, 3)};
  control.amend(reading);
  CHECK(reading.throttled == (reading.os_status >= 2));
}

TEST_CASE("a cluster's clock is shown in MHz") {
  const LateKernel kernel;
  const std::string cluster = "devices/system/cpu/cpufreq/policy4/scaling_";
  for (const char* file : {"available_frequencies", "max_freq", "min_freq", "cur_freq"}) {
    kernel.write(cluster + file, "816000\n");
  }
  CHECK(ClockControl(config_for(kernel), {"policy4", "*.gpu"}).shown_mhz() == 816);
}

TEST_CASE("a frame that outlives its policy does not take the clock again") {
  const LateKernel kernel;
  const Config config = config_for(kernel);
  const governor::Job job{.exits = {{1}}, .pixels = 1};
  DeviceHeat heat(config, {},
                  std::make_unique<ClockControl>(config, std::vector<std::string>{"*.gpu"}), job);
  heat.begin_frame(job, {});

  ExperimentRun run({.policy = "none", .job = job}, thermal::Seconds(600));
  auto running = heat.admit(run);
  REQUIRE(!run.records().after(thermal::Seconds(-1), thermal::Seconds(120)).empty());
  heat.set_clock(0, 600);
  CHECK(kernel.asked() == LateKernel::original);

  running.reset();
  heat.begin_frame(job, {});
  heat.set_clock(0, 600);
  CHECK(kernel.asked() == LateKernel::Limits{600 * mhz, 600 * mhz});
}

TEST_CASE("the journal restores limits that a dead daemon's write has yet to show in") {
  const LateKernel kernel;
  const ClockJournal journal(kernel.path() / "state", kernel.path());
  journal.write({{"0.gpu", {LateKernel::original.cap, LateKernel::original.floor}}});
  kernel.device().write(LateKernel::original, {600 * mhz, 600 * mhz});
  CHECK(journal.recover() == 1);
  CHECK(kernel.asked() == LateKernel::original);
}

}  // namespace
}  // namespace ebbscale::daemon
