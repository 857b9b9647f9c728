#include "daemon/stop_signals.h"

#include <unistd.h>

namespace ebbscale::daemon {

StopSignals::StopSignals() {
  sigemptyset(&signals_);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals_, signal);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  thread_ = std::thread([this] {
    int signal = 0;
    sigwait(&signals_, &signal);
    if (loading_) _exit(0);
  });
}

StopSignals::~StopSignals() {
  if (!thread_.joinable()) return;
  end_loading();
  pthread_kill(thread_.native_handle(), SIGHUP);
  wait();
}

}  // namespace ebbscale::daemon
