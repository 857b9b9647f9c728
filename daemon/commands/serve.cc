#include <spdlog/spdlog.h>

#include "daemon/clocks/clock_journal.h"
#include "daemon/commands/commands.h"
#include "daemon/heat/job.h"
#include "daemon/rpc/listener.h"
#include "daemon/rpc/server.h"
#include "daemon/stop_signals.h"

namespace ebbscale::daemon {
namespace {

// First of all, so that a start that fails still undoes what a killed daemon left.
void recover_clocks(const Config& config) {
  if (config.is_private) return;
  try {
    if (ClockJournal(config.kernels.state_dir, config.sysfs_root).recover() > 0) {
      spdlog::info("restored the clocks that the last daemon left set");
    }
  } catch (const std::system_error& error) {
    spdlog::debug("{}", error.what());  // clock control meets it again, and reports it in status
  }
}

}  // namespace

void serve(const Config& config) {
  StopSignals stop_signals;
  const ClaimedSocket socket{proto::SocketAddress(config.listen)};
  recover_clocks(config);
  kernels::Runtime runtime(config.kernels);
  const std::vector<Model> models = load_models(runtime, config);
  stop_signals.end_loading();

  const auto heat = Heat::start(config, job_of(models.front().graph()));
  Launcher launcher(config.launch, runtime.programs(),
                    TableFile(config.kernels.state_dir, runtime.device().info()));
  Courier courier;
  Engine engine(runtime.make_lane(), launcher, *heat, config.hang_timeout);
  Server server({runtime.device().info(), models, engine, launcher, *heat}, courier,
                config.stall_timeout);
  const Listener listener(socket, config.allowed_uids, [&](proto::Descriptor connection) {
    server.adopt(std::move(connection));
  });
  spdlog::info("listening on {}", config.listen);

  stop_signals.wait();
  spdlog::info("stopping");
}

}  // namespace ebbscale::daemon
