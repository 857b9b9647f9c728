#include <spdlog/spdlog.h>

#include "daemon/clocks/clock_journal.h"
#include "daemon/commands/commands.h"

namespace ebbscale::daemon {

void restore(const Config& config) {
  const auto restored = ClockJournal(config.kernels.state_dir, config.sysfs_root).recover();
  if (restored) {
    spdlog::info("clocks restored: {}", *restored);
  } else {
    spdlog::info("a running daemon holds the clocks, and will give them back itself");
  }
}

}  // namespace ebbscale::daemon
