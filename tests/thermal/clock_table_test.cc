// Tables of clocks that no driver should give.
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"
#include "thermal/clocks/clock_device.h"
#include "thermal/sensors/gpu_clock.h"

namespace ebbscale::thermal {
namespace {

struct Adreno : tests::ScratchFolder {
  explicit Adreno(const char* table) {
    write("class/kgsl/kgsl-3d0/gpu_available_frequencies", table);
    write("class/kgsl/kgsl-3d0/gpuclk", "300000000");
  }
};

TEST_CASE("a frequency of 0 in the table is never taken for the cap") {
  const Adreno adreno("600000000 300000000 0");
  adreno.write("class/kgsl/kgsl-3d0/thermal_pwrlevel", "1");
  adreno.write("class/kgsl/kgsl-3d0/max_pwrlevel", "2");
  CHECK(GpuClock(adreno.path()).read().cap_mhz == 300);
}

TEST_CASE("a 0 in the middle of the table keeps its level, for the sensors as for clock control") {
  const auto [level, cap_mhz] =
      GENERATE(table<int, double>({{0, 600}, {1, 400}, {2, 400}, {3, 200}}));
  const Adreno adreno("600000000 0 400000000 200000000");
  adreno.write("class/kgsl/kgsl-3d0/thermal_pwrlevel", std::to_string(level));
  CHECK(GpuClock(adreno.path()).read().cap_mhz == cap_mhz);
  CHECK(ClockDevice::find_all(adreno.path()).at(0).thermal_cap_mhz() == cap_mhz);
}

TEST_CASE("an Adreno whose levels are out of order is not controlled") {
  CHECK(ClockDevice::find_all(Adreno("600000000 300000000").path()).size() == 1);
  CHECK(ClockDevice::find_all(Adreno("300000000 600000000").path()).empty());
}

}  // namespace
}  // namespace ebbscale::thermal
