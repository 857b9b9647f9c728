#include <sys/stat.h>

#include "tests/support/catch.h"
#include "tests/thermal/sysfs_tree.h"

namespace ebbscale::thermal {
namespace {

void check_finds(const Sysfs& sysfs, const std::string& profile, std::optional<double> gpu_c,
                 std::optional<double> skin_c) {
  INFO(profile);
  auto sensors = sysfs.sensors();
  const Reading reading = sensors.read(false);
  CHECK(sysfs.profile().name == profile);
  CHECK(reading.gpu_c.value_or(-1) == Approx(gpu_c.value_or(-1)));
  CHECK(reading.skin_c.value_or(-1) == Approx(skin_c.value_or(-1)));
  CHECK(!reading.gpu_lost);
  CHECK(sensors.report().faults.empty());
}

TEST_CASE("listing: a Xiaomi lisa's true sensors are found among its stuck and false ones") {
  const Sysfs sysfs({{"pm8350c_tz", "37000"},
                     {"msm-skin-therm-usr", "27000"},
                     {"modem-mmw0-usr", "2000"},
                     {"pm8350c-bcl-lvl0", "-274000"},
                     {"pm7325b-bcl-lvl0", "0"},
                     {"vbat", "3986"},
                     {"pm7325b-ibat-lvl0", "546"},
                     {"modem-wifi-usr", ""},
                     {"pmr735a_tz", ""},
                     {"cpuss-0-usr", "51400"},
                     {"gpuss-0-step", "49400"},
                     {"gpuss-0-usr", "49400"},
                     {"xo-therm-usr", "36000"},
                     {"quiet_therm", "35200"},
                     {"battery", "30000"}});
  sysfs.write("class/thermal/thermal_message/board_sensor_temp", "26940\n");
  check_finds(sysfs, "Snapdragon", 49.4, 35.2);
  sysfs.write("devices/soc0/soc_id", "475\n");
  check_finds(sysfs, "Snapdragon 778G", 49.4, 35.2);
}

TEST_CASE("listing: a Fairphone 5") {
  check_finds(Sysfs({{"gpuss-1-usr", "33000"},
                     {"gpuss-0-usr", "34000"},
                     {"gpuss-0-step", "33000"},
                     {"cpuss-0-usr", "34000"},
                     {"msm-skin-therm-usr", "27000"},
                     {"chg-skin-therm-usr", "32000"},
                     {"modem-skin-usr", "31000"},
                     {"sdm-skin-therm-usr", "33000"},
                     {"battery", "28000"}}),
              "Snapdragon", 34, 33);
}

TEST_CASE("listing: an MSM8953 mixes tenths, degrees and thousandths") {
  check_finds(Sysfs({{"bms", "25000"},
                     {"pm8953_tz", "25000"},
                     {"tsens_tz_sensor14", "330"},
                     {"tsens_tz_sensor15", "309"},
                     {"pa_therm1", "-40"},
                     {"xo_therm", "31"}}),
              "Snapdragon 625", 30.9, 31);
}

// These listings give names only; the values are constructed.
TEST_CASE("listing: Sony's zones are found wherever a firmware puts them") {
  Listing maple = {{"ufs_therm", "30"},   {"pa_therm1", "31"}, {"msm_therm", "36"},
                   {"quiet_therm", "33"}, {"xo_therm", "35"},  {"tsens_tz_sensor0", "412"}};
  check_finds(Sysfs(maple), "Linux", {}, 33);
  maple.insert(maple.begin(), {"battery", "29000"});
  check_finds(Sysfs(maple), "Linux", {}, 33);

  const Sysfs kugo({{"bms", "29000"}, {"xo_therm", "35"}, {"case_therm", "32"}});
  kugo.write("class/kgsl/kgsl-3d0/temp", "44000\n");
  check_finds(kugo, "Linux", 44, 32);
}

TEST_CASE("listing: battery charge, and a phone with no GPU sensor, give no GPU temperature") {
  check_finds(Sysfs(Listing{{"soc", "87"}}), "Linux", {}, {});
  check_finds(Sysfs({{"AP", "25600"}, {"BAT", "23800"}, {"SUBBAT", "0"}}), "Linux", {}, {});
}

TEST_CASE("listing: a ThinkPad X13s and an Orange Pi 5, through hwmon") {
  Sysfs thinkpad;
  thinkpad.add_hwmon({{"cpu7_thermal", "34900"},
                      {"gpu_thermal", "34100"},
                      {"mem_thermal", "33900"},
                      {"skin_temp_thermal", "33808"}});
  check_finds(thinkpad, "Linux", 34.1, 33.808);
  Sysfs orange_pi;
  orange_pi.add_hwmon({{"soc_thermal", "34230"},
                       {"bigcore0_thermal", "34230"},
                       {"gpu_thermal", "33307"},
                       {"npu_thermal", "34230"}});
  check_finds(orange_pi, "Rockchip RK3588", 33.307, {});
}

TEST_CASE("constructed: each Snapdragon has its own skin zone, and its hottest GPU zone counts") {
  const auto [id, name, suffix, skin_c] =
      GENERATE(table<int, std::string, std::string, double>({{339, "855", "-usr", 31},
                                                             {356, "865", "", 33},
                                                             {356, "865", "-usr", 33},
                                                             {415, "888", "-usr", 32},
                                                             {475, "778G", "-usr", 34},
                                                             {457, "8 Gen 1", "", 31},
                                                             {519, "8 Gen 2", "", 33},
                                                             {557, "8 Gen 3", "", 33}}));
  const Sysfs sysfs({{"cpu-hw-trip-0", "95000"},
                     {"sdr0", "-273000"},
                     {"socd", "80"},
                     {"gpuss-0" + suffix, "50000"},
                     {"gpuss-1" + suffix, "52000"},
                     {"xo-therm", "31000"},
                     {"xo-therm-usr", "32000"},
                     {"skin-msm-therm", "33000"},
                     {"quiet-therm-usr", "34000"}});
  sysfs.write("devices/soc0/soc_id", std::to_string(id) + "\n");
  check_finds(sysfs, "Snapdragon " + name, 52, skin_c);
}

TEST_CASE("constructed: Tensor, Exynos, Dimensity and a PC") {
  check_finds(Sysfs({{"ocp_gpu", "11000"},
                     {"soft_ocp_gpu", "90000"},
                     {"G3D", "47000"},
                     {"TPU", "44000"},
                     {"batoilo", "5000"}}),
              "Google Tensor", 47, {});
  check_finds(Sysfs({{"BIG", "60000"}, {"G3D", "47000"}}), "Samsung Exynos", 47, {});
  check_finds(
      Sysfs({{"soc_max", "61000"}, {"gpu1", "47000"}, {"gpu2", "48000"}, {"ap_ntc", "35000"}}),
      "MediaTek Dimensity", 48, 35);
  check_finds(Sysfs({{"mtktscpu", "51000"}, {"mtktsAP", "36000"}}), "MediaTek Dimensity", 51, 36);
  Sysfs pc(Listing{{"acpitz", "27800"}});
  pc.add_hwmon({{"nvme", "40000"}, {"k10temp", "88000"}, {"amdgpu", "61000"}});
  check_finds(pc, "PC", 61, {});
  CHECK(!pc.profile().critical_c);
}

TEST_CASE("a sensor that reads nonsense is dropped at once, and taken back when it recovers") {
  const std::string bad =
      GENERATE("0", "-273000", "-274000", "-40000", "-127000", "-40", "2000", "41", "999000");
  const Sysfs sysfs(Listing{{"gpuss-0", "70000"}});
  auto sensors = sysfs.sensors();
  CHECK(sensors.read(true).gpu_c == 70);
  sysfs.set("gpuss-0", bad);
  const Reading lost = sensors.read(true);
  CHECK(!lost.gpu_c);
  CHECK(lost.gpu_lost);
  CHECK(sensors.report().faults == Names{"gpuss-0 reads " + bad});
  sysfs.set("gpuss-0", "71000");
  CHECK(sensors.read(true).gpu_c == 71);
  CHECK(sensors.report().faults.empty());
}

// What each of a sensor's numbers is read as, in turn; 0 while it is dropped.
std::vector<double> read_as(const std::vector<int>& numbers) {
  const Sysfs sysfs(Listing{{"gpuss-0", ""}});
  auto sensors = sysfs.sensors();
  std::vector<double> celsius;
  for (const int number : numbers) {
    sysfs.set("gpuss-0", std::to_string(number));
    celsius.push_back(sensors.read(true).gpu_c.value_or(0));
  }
  return celsius;
}

TEST_CASE("a stray number changes no sensor's unit") {
  using Celsius = std::vector<double>;
  CHECK(read_as({89, 255, 90}) == Celsius{89, 0, 90});
  CHECK(read_as({890, 65535, 900}) == Celsius{89, 0, 90});
  CHECK(read_as({89, 255, 255, 255, 255, 255, 255, 90}) == Celsius{89, 0, 0, 0, 0, 0, 0, 90});
  CHECK(read_as({150, 151, 152, 153, 154, 155, 149}) == Celsius{150, 0, 0, 0, 0, 0, 149});
}

TEST_CASE("a unit that the first number gave wrongly is put right, and never reads as cool") {
  using Celsius = std::vector<double>;
  CHECK(read_as({255, 90, 91, 90, 91, 92}) == Celsius{25.5, 0, 0, 0, 0, 92});
  CHECK(read_as({65535, 900, 901, 902, 903, 905}) == Celsius{65.535, 0, 0, 0, 0, 90.5});
  CHECK(read_as({120, 210, 220, 230, 240, 250}) == Celsius{120, 0, 0, 0, 0, 25});
}

TEST_CASE("a sensor in tenths is followed into the cold") {
  CHECK(read_as({160, 150, 135, 120}) == std::vector<double>{16, 15, 13.5, 12});
}

TEST_CASE("a sensor that cannot be read is forgiven once, and then dropped") {
  const Sysfs sysfs(Listing{{"gpuss-0", "70000"}});
  auto sensors = sysfs.sensors();
  sensors.read(true);
  SECTION("empty") { sysfs.set("gpuss-0", ""); }
  SECTION("not a number") { sysfs.set("gpuss-0", "45000 error"); }
  SECTION("vanished") { std::filesystem::remove_all(sysfs.file("gpuss-0").parent_path()); }
  SECTION("the read would wait") {
    std::filesystem::remove(sysfs.file("gpuss-0"));
    mkfifo(sysfs.file("gpuss-0").c_str(), 0600);
  }
  SECTION("the read fails") {
    std::filesystem::remove(sysfs.file("gpuss-0"));
    std::filesystem::create_directory(sysfs.file("gpuss-0"));
  }
  CHECK(sensors.read(true).gpu_c == 70);
  CHECK(sensors.read(true).gpu_lost);
  CHECK(sensors.report().faults == Names{"gpuss-0 cannot be read"});
}

TEST_CASE("a sensor is stuck only if it stays the same under load") {
  const Sysfs sysfs({{"gpuss-0", "37000"}, {"quiet_therm", "27000"}, {"xo-therm", "33000"}});
  auto sensors = sysfs.sensors();
  for (int second = 0; second < 1000; ++second) sensors.read(false);
  for (int second = 1; second < 60; ++second) sensors.read(true);
  CHECK(sensors.report().faults.empty());
  CHECK(sensors.read(true).gpu_lost);
  CHECK(sensors.report().faults == Names{"gpuss-0 is stuck at 37000"});

  for (int second = 60; second < 299; ++second) sensors.read(true);
  CHECK(sensors.report().skin_sensors == Names{"quiet_therm"});
  CHECK(sensors.read(true).skin_c == 33);
  CHECK(sensors.report().skin_sensors == Names{"xo-therm"});

  sysfs.set("gpuss-0", "37400");
  CHECK(sensors.read(true).gpu_c == 37.4);
}

TEST_CASE("losing the hotter of two GPU sensors does not look like cooling") {
  const Sysfs sysfs({{"gpuss-0", "80000"}, {"gpuss-1", "72000"}, {"gpuss-2", "-274000"}});
  auto sensors = sysfs.sensors();
  CHECK(!sensors.read(true).gpu_doubt_c);  // gpuss-2 has never worked
  sysfs.set("gpuss-0", "0");
  CHECK(sensors.read(true).gpu_doubt_c == 8);
  sysfs.set("gpuss-1", "60000");
  const Reading later = sensors.read(true);
  CHECK(later.gpu_c == 60);
  CHECK(later.gpu_doubt_c == 8);
  sysfs.set("gpuss-0", "65000");
  CHECK(!sensors.read(true).gpu_doubt_c);
}

TEST_CASE("falling back on a cooler skin sensor does not look like cooling") {
  const Sysfs sysfs({{"gpuss-0", "60000"}, {"quiet_therm", "39000"}, {"xo-therm", "33000"}});
  auto sensors = sysfs.sensors();
  CHECK(!sensors.read(true).skin_doubt_c);
  sysfs.set("quiet_therm", "-273000");
  const Reading fallback = sensors.read(true);
  CHECK(fallback.skin_c == 33);
  CHECK(fallback.skin_doubt_c == 6);
}

TEST_CASE("a sensor that sticks keeps its lead over the next, unless it never moved") {
  const bool moved = GENERATE(true, false);
  const Sysfs sysfs({{"gpuss-0", "60000"}, {"quiet_therm", "39000"}, {"xo-therm", "33000"}});
  auto sensors = sysfs.sensors();
  sensors.read(true);
  if (moved) sysfs.set("quiet_therm", "40000");
  sensors.read(true);
  sysfs.set("xo-therm", "25000");  // the phone really cools, which is no part of the doubt
  for (int second = 0; second < 300; ++second) sensors.read(true);
  const Reading fallback = sensors.read(true);
  CHECK(fallback.skin_c == 25);
  CHECK(fallback.skin_doubt_c == (moved ? 7 : 0));
}

TEST_CASE("a sensor that comes and goes beside a dead one adds no doubt each time") {
  const Sysfs sysfs({{"gpuss-0", "80000"}, {"gpuss-1", "77000"}, {"gpuss-2", "72000"}});
  auto sensors = sysfs.sensors();
  sensors.read(true);
  sysfs.set("gpuss-0", "0");
  for (int round = 0; round < 3; ++round) {
    sysfs.set("gpuss-1", "0");
    CHECK(sensors.read(true).gpu_doubt_c == 8);
    sysfs.set("gpuss-1", "77000");
    CHECK(sensors.read(true).gpu_doubt_c == 3);
  }
}

TEST_CASE("constructed: only an Adreno's thermal level means throttling") {
  const Sysfs sysfs;
  const std::string adreno = "class/kgsl/kgsl-3d0";
  sysfs.fill(adreno, {{"gpu_available_frequencies", "680000000 615000000 401000000 124800000 "},
                      {"gpuclk", "124800000"},
                      {"thermal_pwrlevel", "0"},
                      {"max_pwrlevel", "1"},
                      {"throttling", "1"}});
  auto sensors = sysfs.sensors();
  Reading reading = sensors.read(false);
  CHECK(reading.gpu_mhz == 124.8);
  CHECK(reading.gpu_cap_mhz == 615);
  CHECK(reading.throttled == false);

  sysfs.fill(adreno, {{"thermal_pwrlevel", "2"}});
  reading = sensors.read(false);
  CHECK(reading.gpu_cap_mhz == 401);
  CHECK(reading.throttled == true);

  sysfs.fill(adreno, {{"thermal_pwrlevel", "4"}});
  CHECK(!sensors.read(false).throttled.has_value());
}

TEST_CASE("listing: an RK3399's devfreq clock, beside a constructed bus") {
  const Sysfs sysfs;
  const std::string gpu = "class/devfreq/ff9a0000.gpu";
  sysfs.fill("class/devfreq/aa:qcom,gpubw", {{"cur_freq", "7980"}});
  sysfs.fill(gpu, {{"available_frequencies",
                    "200000000 297000000 400000000 500000000 594000000 800000000"},
                   {"cur_freq", "200000000"},
                   {"max_freq", "0"}});
  const GpuClock clock(sysfs.path());
  CHECK(clock.read().mhz == 200);
  CHECK(clock.read().cap_mhz == 800);
  CHECK(clock.read().throttled == false);
  sysfs.fill(gpu, {{"max_freq", "594000000"}});
  CHECK(clock.read().cap_mhz == 594);
  CHECK(clock.read().throttled == true);
}

TEST_CASE("constructed: Mali clocks in kHz and in MHz") {
  const Sysfs sysfs;
  SECTION("Pixel") {
    sysfs.fill("devices/platform/28000000.mali", {{"available_frequencies", "848000 471000 202000"},
                                                  {"cur_freq", "202000"},
                                                  {"scaling_max_freq", "471000"}});
  }
  SECTION("Samsung") {
    sysfs.fill("kernel/gpu",
               {{"gpu_freq_table", "202 471 848"}, {"gpu_clock", "202"}, {"gpu_max_clock", "471"}});
  }
  const auto state = GpuClock(sysfs.path()).read();
  CHECK(state.mhz == 202);
  CHECK(state.cap_mhz == 471);
}

}  // namespace
}  // namespace ebbscale::thermal
