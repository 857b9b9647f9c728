#include <spdlog/spdlog.h>

#include "daemon/clocks/clock_journal.h"
#include "daemon/commands/commands.h"
#include "daemon/heat/job.h"
#include "daemon/rpc/listener.h"
#include "daemon/rpc/secret.h"
#include "daemon/rpc/server.h"
#include "daemon/rpc/shared_memory.h"
#include "daemon/stop_signals.h"
#include "kernels/system/stamped_file.h"

namespace ebbscale::daemon {
namespace {

// First of all, so that a start that fails still undoes what a killed daemon left. Clock control
// looks again, since the daemon that holds the clocks now may die while this one loads.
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

struct Loaded {
  explicit Loaded(const Config& config)
      : runtime(config.kernels), models(load_models(runtime, config)) {}

  kernels::Runtime runtime;
  std::vector<Model> models;
};

Loaded load(const Config& config) {
  const Ticker watchdog = watch_driver_calls(config.start_timeout);
  return Loaded(config);
}

}  // namespace

void serve(const Config& config, const ServeOptions& options) {
  StopSignals stop_signals;
  const ClaimedSocket socket{proto::SocketAddress(config.listen)};
  const Access access(config.allowed_uids, config.allowed_apps);
  SharedMemory shared_memory(access);
  recover_clocks(config);
  auto [runtime, models] = load(config);
  stop_signals.end_loading();

  const auto heat = Heat::start(config, job_of(models.front().graph()));
  Launcher launcher(config.launch, runtime.programs(),
                    TableFile(config.kernels.state_dir, runtime.device().info()));
  Courier courier;
  Engine engine(runtime.make_lane(), launcher, *heat, config.hang_timeout);
  const Secret secret(socket, options.secret_file);
  Server server({runtime.device().info(), models, engine, launcher, *heat, shared_memory}, courier,
                config.stall_timeout, secret.text());
  if (!options.ready_file.empty()) kernels::replace_file(options.ready_file, "");
  const Listener listener(
      socket, access, [&](proto::Descriptor connection) { server.adopt(std::move(connection)); });
  spdlog::info("listening on {}", config.listen);

  stop_signals.wait();
  spdlog::info("stopping");
}

}  // namespace ebbscale::daemon
