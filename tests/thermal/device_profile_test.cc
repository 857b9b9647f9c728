// The newer Snapdragons, in trees constructed from the names in Qualcomm's thermal HAL.
#include "tests/support/catch.h"
#include "tests/thermal/sysfs_tree.h"

namespace ebbscale::thermal {
namespace {

// The GPU's zones read 50 °C and up, and sys-therm-N reads 30 + N °C.
struct Chip : Sysfs {
  Chip(int id, const std::string& gpu_prefix, int gpu_zones) {
    write("devices/soc0/soc_id", std::to_string(id) + '\n');
    for (int n = 0; n < gpu_zones; ++n) add(gpu_prefix + std::to_string(n), 50 + n);
    for (int n = 0; n < 12; ++n) add("sys-therm-" + std::to_string(n), 30 + n);
  }

  void add(const std::string& name, int celsius) { add_zone(name, std::to_string(celsius * 1000)); }
  Reading read() const { return sensors().read(false); }
};

TEST_CASE("each newer Snapdragon has its own GPU zones, skin zone and critical temperature") {
  const auto [id, name, gpu_prefix, gpu_zones, skin_c, critical_c] =
      GENERATE(table<int, std::string, std::string, int, double, double>({
          {536, "8 Gen 2", "gpuss-", 8, 29, 95},
          {577, "8 Gen 3", "gpuss-", 8, 29, 95},
          {618, "8 Elite", "gpuss-", 8, 32, 95},
          {639, "8 Elite", "gpuss-", 8, 32, 95},
          {614, "8s Gen 3", "gpuss-", 4, 34, 95},
          {632, "8s Gen 3", "gpuss-", 4, 34, 95},
          {655, "8s Gen 4", "gpu-", 6, 33, 105},
          {681, "8s Gen 4", "gpu-", 6, 33, 105},
          {694, "8s Gen 4", "gpu-", 6, 33, 105},
      }));
  CAPTURE(id);
  Chip chip(id, gpu_prefix, gpu_zones);
  chip.add("skin-msm-therm", 29);
  CHECK(chip.profile().name == "Snapdragon " + name);
  CHECK(chip.profile().critical_c == critical_c);
  CHECK(chip.read().gpu_c == 49 + gpu_zones);
  CHECK(chip.read().skin_c == skin_c);
}

TEST_CASE("on an unknown Snapdragon the GPU is found, and no sys-therm zone passes for the skin") {
  const Chip chip(9999, GENERATE("gpuss-", "gpu-"), 2);
  CHECK(chip.profile().name == "Snapdragon");
  CHECK(chip.read().gpu_c == 51);
  CHECK(!chip.read().skin_c);
}

}  // namespace
}  // namespace ebbscale::thermal
