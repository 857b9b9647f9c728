// An Adreno shared with the vendor's daemons. kgsl_writes.cc treats every write as the driver does.
#include "daemon/clocks/clock_control.h"
#include "kernels/system/stamped_file.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"
#include "thermal/clocks/write_watch.h"
#include "thermal/sysfs.h"

namespace ebbscale::daemon {
namespace {

using Levels = std::pair<int, int>;  // the cap and the floor

// Like an 8 Gen 2, it keeps its slowest level out of use.
struct Adreno : tests::ScratchFolder {
  Adreno() {
    write(folder / "gpu_available_frequencies",
          "680000000 550000000 401000000 220000000 124800000");
    write(folder / "thermal_pwrlevel", "0\n");
    write(folder / "max_pwrlevel", "0\n");
    write(folder / "min_pwrlevel", "3\n");
    config.sysfs_root = path();
    config.kernels.state_dir = path() / "state";
  }

  void vendor_caps(int level) const { thermal::write_number(folder / "max_pwrlevel", level); }
  void vendor_floors(int level) const { thermal::write_number(folder / "min_pwrlevel", level); }
  int level_in(const char* file) const {
    return static_cast<int>(thermal::read_number(folder / file).value());
  }
  Levels levels() const { return {level_in("max_pwrlevel"), level_in("min_pwrlevel")}; }
  ClockJournal journal() const { return {config.kernels.state_dir, path()}; }

  std::filesystem::path folder = path() / "class/kgsl/kgsl-3d0";
  Config config;
};

thermal::Reading sample(ClockControl& control) {
  thermal::Reading reading;
  control.amend(reading);
  return reading;
}

TEST_CASE_METHOD(Adreno, "the cap alone is written, and never under the floor") {
  const thermal::WriteWatch floor(folder / "min_pwrlevel");
  ClockControl control(config, {});
  control.set(550);
  CHECK(levels() == Levels{1, 3});
  CHECK(control.shown_mhz() == 550);
  for (int frame = 0; frame < 30; ++frame) control.set(124.8);
  CHECK(control.shown_mhz() == 220);
  CHECK(sample(control).gpu_floor_mhz == 220);
  CHECK(control.report().counts.changes == 2);
  CHECK(control.report().counts.refused == 0);
  control.release();
  CHECK(levels() == Levels{0, 3});
  CHECK(!floor.take_writes());
}

TEST_CASE_METHOD(Adreno, "a vendor's cap is honoured and left, whether above, at or below ours") {
  const auto [ours_mhz, level, cap_mhz] =
      GENERATE(table<double, int, double>({{680, 2, 401}, {401, 2, 401}, {220, 1, 550}}));
  ClockControl control(config, {});
  control.set(ours_mhz);
  vendor_caps(level);
  if (GENERATE(true, false)) CHECK(sample(control).gpu_cap_mhz == cap_mhz);
  control.set(220);
  control.set(680);
  CHECK(control.shown_mhz() == cap_mhz);
  CHECK(control.report().counts.overwritten == 1);
  control.release();
  CHECK(levels() == Levels{level, 3});
}

TEST_CASE_METHOD(Adreno, "a cap that the vendor lifts is not put back") {
  vendor_caps(2);
  ClockControl control(config, {});
  control.set(220);
  vendor_caps(0);
  control.set(680);
  CHECK(control.shown_mhz() == 680);
  control.release();
  CHECK(levels() == Levels{0, 3});
}

TEST_CASE_METHOD(Adreno, "a boost is planned around, is no refusal, and ends when it ends") {
  const bool from_the_start = GENERATE(true, false);
  if (from_the_start) vendor_floors(1);
  ClockControl control(config, {});
  control.set(680);
  if (!from_the_start) vendor_floors(1);
  for (int frame = 0; frame < 60; ++frame) control.set(frame % 2 == 0 ? 680 : 220);
  CHECK(control.shown_mhz() == 550);
  CHECK(sample(control).gpu_floor_mhz == 550);
  CHECK(!sample(control).clock_refused);

  vendor_floors(3);
  control.set(220);
  CHECK(control.shown_mhz() == 220);
  CHECK(sample(control).gpu_floor_mhz == 220);
  CHECK(sample(control).gpu_cap_mhz == 680);
  CHECK(control.table_mhz().size() == 5);
  CHECK(control.report().counts.refused + control.report().counts.overwritten == 0);
  control.release();
  CHECK(levels() == Levels{0, 3});
}

TEST_CASE_METHOD(Adreno, "a write that a boost cuts just after the look is no refusal") {
  thermal::HeldClock clock(thermal::ClockDevice::find_all(path()).at(0));
  clock.look({});
  clock.take();
  vendor_floors(1);
  clock.set(220, {});
  CHECK(levels() == Levels{1, 1});
  CHECK(clock.counts().refused == 0);
  clock.release({});
  CHECK(levels() == Levels{0, 1});
}

TEST_CASE_METHOD(Adreno, "the thermal limit overrides the floor, and shows in the clock") {
  ClockControl control(config, {});
  vendor_floors(0);
  thermal::write_number(folder / "thermal_pwrlevel", 2);
  control.set(680);
  CHECK(control.shown_mhz() == 401);
  CHECK(sample(control).gpu_floor_mhz == 401);
}

TEST_CASE_METHOD(Adreno, "no clock is shown that is 0, unreadable or not controlled") {
  write(folder / "gpuclk", GENERATE("0\n", ""));
  CHECK(!ClockControl(config, {}).shown_mhz());
  write(folder / "gpuclk", "680000000\n");
  config.control_clocks = false;
  CHECK(!ClockControl(config, {}).shown_mhz());
}

TEST_CASE_METHOD(Adreno, "a dead daemon's journal does not bring back a boost") {
  vendor_floors(1);
  const tests::ScratchFolder at_death;
  {
    ClockControl control(config, {});
    control.set(550);
    std::filesystem::copy(config.kernels.state_dir, at_death.path());
  }
  std::filesystem::copy(at_death.path(), config.kernels.state_dir);
  vendor_caps(1);
  vendor_floors(3);
  CHECK(journal().recover() == 1);
  CHECK(levels() == Levels{0, 3});
}

TEST_CASE_METHOD(Adreno, "a journal of format 1 brings back the floor that its daemon pinned") {
  const int pinned = GENERATE(0, 2);
  vendor_caps(pinned);
  vendor_floors(pinned);
  const std::string name = "clocks-" + kernels::digest(canonical(path()).string()) + ".journal";
  const std::string boot = thermal::read_line("/proc/sys/kernel/random/boot_id").value();
  kernels::write_stamped(config.kernels.state_dir / name, "clock journal 1\n" + boot,
                         "0 3 kgsl-3d0\n");
  CHECK(journal().recover() == 1);
  CHECK(levels() == Levels{0, 3});
  CHECK(is_empty(config.kernels.state_dir));
}

}  // namespace
}  // namespace ebbscale::daemon
