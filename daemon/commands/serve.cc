#include <spdlog/spdlog.h>

#include <csignal>

#include "daemon/commands/commands.h"
#include "daemon/heat/job.h"
#include "daemon/rpc/listener.h"
#include "daemon/rpc/server.h"

namespace ebbscale::daemon {
namespace {

// Must come before any thread starts, since threads inherit it.
sigset_t block_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  return signals;
}

}  // namespace

void serve(const Config& config) {
  const sigset_t stop_signals = block_stop_signals();
  const ClaimedSocket socket{proto::SocketAddress(config.listen)};
  kernels::Runtime runtime(config.kernels);
  const std::vector<Model> models = load_models(runtime, config);

  const auto heat = Heat::start(config, job_of(models.front().graph()));
  Launcher launcher(config.launch, runtime.programs(),
                    TableFile(config.kernels.state_dir, runtime.device().info()));
  Courier courier;
  Engine engine(runtime.make_lane(), launcher, *heat);
  Server server({runtime.device().info(), models, engine, launcher, *heat}, courier);
  const Listener listener(socket, config.allowed_uids, [&](proto::Descriptor connection) {
    server.adopt(std::move(connection));
  });
  spdlog::info("listening on {}", config.listen);

  int signal = 0;
  sigwait(&stop_signals, &signal);
  spdlog::info("stopping");
}

}  // namespace ebbscale::daemon
