// Each line of the input is the content of one sysfs file; after the last file, they change in
// turn. Readings stay plausible, and only a clock of the table is ever pinned.
#include <algorithm>
#include <array>
#include <sstream>

#include "tests/fuzz/target.h"
#include "thermal/clocks/held_clock.h"
#include "thermal/sensors/device_sensors.h"

namespace ebbscale::tests {
namespace {

constexpr std::array files{"class/thermal/thermal_zone0/type",
                           "class/thermal/thermal_zone0/temp",
                           "class/thermal/thermal_zone1/type",
                           "class/thermal/thermal_zone1/temp",
                           "class/kgsl/kgsl-3d0/gpu_available_frequencies",
                           "class/kgsl/kgsl-3d0/gpuclk",
                           "class/kgsl/kgsl-3d0/thermal_pwrlevel",
                           "class/kgsl/kgsl-3d0/max_pwrlevel",
                           "class/kgsl/kgsl-3d0/min_pwrlevel",
                           "class/devfreq/0.gpu/available_frequencies",
                           "class/devfreq/0.gpu/cur_freq",
                           "class/devfreq/0.gpu/max_freq",
                           "class/devfreq/0.gpu/min_freq"};

// An empty line stands for a file that is not there.
bool write_files(std::istream& lines) {
  for (const char* file : files) {
    std::string line;
    std::getline(lines, line);
    std::filesystem::remove(scratch().path() / file);
    if (!line.empty()) scratch().write(file, line + '\n');
  }
  return lines.good();
}

void pin(thermal::HeldClock& clock, double mhz, thermal::HeldClock::Time now) {
  clock.look(now);
  clock.take();
  const auto table = clock.device().table_mhz();
  require(std::ranges::binary_search(table, clock.cap_mhz()), "the cap is in the table");
  mhz = std::min(mhz, clock.cap_mhz());
  clock.set(mhz, now);
  if (!clock.is_at(mhz)) return;
  const auto limits = clock.device().read().value();
  require(limits.cap == limits.floor || clock.device().is_adreno(), "the clock is pinned");
  require(clock.device().mhz_of_cap(limits.cap) <= clock.cap_mhz(), "it is under the cap");
  require(std::ranges::binary_search(table, clock.floor_mhz().value()),
          "the floor is in the table");
}

void fuzz(const std::string& text) {
  std::istringstream lines(text);
  write_files(lines);
  const thermal::DeviceProfile profile{.gpu_sensors = {"gpu*"}, .skin_sensors = {"*skin*"}};
  thermal::DeviceSensors sensors(profile, scratch().path());
  std::vector<thermal::HeldClock> clocks;
  for (const auto& device : thermal::ClockDevice::find_all(scratch().path())) {
    clocks.emplace_back(device);
  }
  thermal::HeldClock::Time now;
  do {
    now += std::chrono::seconds(1);
    const thermal::Reading reading = sensors.read(true);
    for (const auto& celsius : {reading.gpu_c, reading.skin_c}) {
      require(!celsius || (*celsius > 0 && *celsius <= 150), "a temperature is plausible");
    }
    require(reading.gpu_cap_mhz.value_or(1) > 0, "a cap is a frequency");
    for (auto& clock : clocks) pin(clock, reading.gpu_mhz.value_or(500), now);
  } while (write_files(lines));
}

}  // namespace
}  // namespace ebbscale::tests

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  ebbscale::tests::fuzz({data, data + size});
  return 0;
}
