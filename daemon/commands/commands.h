// The subcommands. Each throws on failure; main.cc turns that into one line and an exit status.
#pragma once

#include "daemon/config.h"

namespace ebbscale::daemon {

// Runs until SIGINT or SIGTERM.
void serve(const Config& config);

struct BenchOptions {
  int width = 0;
  int height = 0;
  int exit = 0;  // 0 is the deepest
  double seconds = 2;
  bool json = false;
};

// These two take the config's first model.
void bench(const Config& config, const BenchOptions& options);
void selftest(const Config& config);

}  // namespace ebbscale::daemon
