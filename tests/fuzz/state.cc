// The first byte picks a file that the daemon keeps or is given, and the rest is its content. State
// is used or ignored, and a config is used or refused with a message.
#include "daemon/clocks/clock_journal.h"
#include "daemon/config.h"
#include "daemon/heat/limits_file.h"
#include "daemon/launch/table_file.h"
#include "tests/fuzz/target.h"
#include "tests/support/restamp.h"
#include "thermal/sysfs.h"
#include "thermal/toml_file.h"

namespace ebbscale::tests {
namespace {

std::filesystem::path state_file(const char* pattern) {
  return thermal::entries_like(scratch().path(), pattern).at(0);
}

void fuzz_journal(std::string_view content) {
  for (const auto* name : {"gpu_available_frequencies", "max_pwrlevel", "min_pwrlevel"}) {
    scratch().write(std::string("class/kgsl/kgsl-3d0/") + name, "1\n");
  }
  const daemon::ClockJournal journal(scratch().path(), scratch().path());
  journal.write({{"kgsl-3d0", {}}});
  restamp(state_file("*.journal"), content);
  require(journal.recover() <= 1, "only clocks that exist are restored");
}

void fuzz_launch_table(std::string_view content) {
  const daemon::TableFile file(scratch().path(), {});
  file.save({});
  restamp(file.path(), content);
  const auto table = file.load();
  if (!table) return;
  table->driver_waits_for_flush();
  const int count = table->count_for({20, 300}, 14);
  require(count >= 1 && count <= 14, "the count is one of those possible");
  best_batches(table->costs, std::vector<governor::KernelTime>(14, {20, 300}));
}

void fuzz_limits(std::string_view content) {
  governor::PlannerSettings settings;
  daemon::keep_learnt_limits(settings, scratch().path(), "");
  settings.on_learning({});
  restamp(state_file("limits-*"), content);
  daemon::keep_learnt_limits(settings, scratch().path(), "");
}

void fuzz_stamp(std::string_view content) {
  require(!kernels::read_stamped(scratch().write("stamped", content), "a stamp that is never used"),
          "a foreign file is ignored");
}

void fuzz_config(std::string_view content) {
  try {
    daemon::load_config(scratch().write("config.toml", content));
  } catch (const thermal::ConfigError& error) {
    require(std::string_view(error.what()).find("config.toml") != std::string::npos, "it is named");
  }
}

void fuzz(std::string_view input) {
  constexpr std::array kinds{fuzz_journal, fuzz_launch_table, fuzz_limits, fuzz_stamp, fuzz_config};
  if (!input.empty()) kinds[static_cast<unsigned char>(input[0]) % kinds.size()](input.substr(1));
}

}  // namespace
}  // namespace ebbscale::tests

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  ebbscale::tests::fuzz(std::string(data, data + size));
  return 0;
}
