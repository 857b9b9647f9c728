// `ebbscale watch`: telemetry as JSON lines.
#pragma once

#include "client/commands/shared_options.h"

namespace ebbscale::client {

struct WatchOptions {
  bool history = false;
};

void run_watch(const SharedOptions& shared, const WatchOptions& options);

}  // namespace ebbscale::client
