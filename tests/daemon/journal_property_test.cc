// Whenever the daemon dies, the journal brings the clocks back; and a damaged one sets nothing.
#include <fstream>

#include "daemon/clocks/clock_control.h"
#include "tests/support/catch.h"
#include "tests/support/dice.h"
#include "tests/support/scratch_folder.h"
#include "thermal/sysfs.h"

namespace ebbscale::daemon {
namespace {

namespace fs = std::filesystem;
using tests::Dice;
using thermal::ClockDevice;
using Originals = std::map<std::string, ClockDevice::Limits>;

// An Adreno and a devfreq device, with random tables and limits.
struct Phone {
  explicit Phone(Dice& dice) {
    const int levels = dice.whole(1, 14);
    std::string table;
    for (int level = levels; level > 0; --level) table += std::to_string(level * 70'000'000) + ' ';
    const int cap = dice.whole(0, levels - 1);
    put("kgsl/kgsl-3d0/gpu_available_frequencies", table);
    put("kgsl/kgsl-3d0/max_pwrlevel", std::to_string(cap));
    put("kgsl/kgsl-3d0/min_pwrlevel", std::to_string(dice.whole(cap, levels - 1)));
    put("devfreq/a bus/available_frequencies", table);
    put("devfreq/a bus/max_freq", std::to_string(dice.one_of({0, levels}) * 70'000'000));
    put("devfreq/a bus/min_freq", std::to_string(dice.whole(0, levels) * 70'000'000));
    config.sysfs_root = folder.path() / "sys";
    config.kernels.state_dir = folder.path() / "state";
  }

  void put(const std::string& name, const std::string& line) const {
    folder.write("sys/class/" + name, line + '\n');
  }

  Originals limits() const {
    Originals now;
    for (const auto& device : ClockDevice::find_all(config.sysfs_root)) {
      now[device.name()] = device.read().value();
    }
    return now;
  }

  // Sets clocks at random, and leaves the files as they stood then, as SIGKILL would.
  void work_and_die(Dice& dice) const {
    const tests::ScratchFolder at_death;
    {
      ClockControl control(config, {"kgsl-3d0", "a bus"});
      for (int steps = dice.whole(0, 6); steps > 0; --steps) {
        dice.chance(0.2) ? control.release() : control.set(dice.real(0, 1100));
      }
      control.set(dice.real(0, 1100));
      fs::copy(folder.path(), at_death.path(), fs::copy_options::recursive);
    }
    fs::copy(at_death.path(), folder.path(),
             fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  }

  ClockJournal journal() const { return {config.kernels.state_dir, config.sysfs_root}; }

  tests::ScratchFolder folder;
  Config config;
};

TEST_CASE("after any number of deaths in a row, the journal restores the first limits") {
  const int seed = GENERATE(range(0, 60));
  CAPTURE(seed);
  Dice dice(seed);
  const Phone phone(dice);
  const Originals originals = phone.limits();
  for (int deaths = dice.whole(1, 3); deaths > 0; --deaths) phone.work_and_die(dice);
  CHECK(phone.journal().recover() == 2);
  CHECK(phone.limits() == originals);
  CHECK(fs::is_empty(phone.config.kernels.state_dir));
}

TEST_CASE("a journal that is cut short or has a bit changed sets no clock") {
  const int seed = GENERATE(range(0, 60));
  CAPTURE(seed);
  Dice dice(seed);
  const Phone phone(dice);
  phone.work_and_die(dice);
  const Originals held = phone.limits();
  const fs::path file = thermal::entries_like(phone.config.kernels.state_dir, "*.journal").at(0);
  std::string bytes;
  std::getline(std::ifstream(file), bytes, '\0');
  const int at = dice.whole(0, static_cast<int>(bytes.size()) - 1);
  if (dice.chance(0.5)) {
    bytes.resize(at);
  } else {
    bytes[at] = static_cast<char>(bytes[at] ^ 1 << dice.whole(0, 7));
  }
  phone.folder.write(file, bytes);
  CHECK(phone.journal().recover() == 0);
  CHECK(phone.limits() == held);
}

}  // namespace
}  // namespace ebbscale::daemon
