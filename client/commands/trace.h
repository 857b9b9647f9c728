// `ebbscale trace`: the daemon's latest frames, in the Trace Event Format that Perfetto opens.
#pragma once

#include <string>

#include "client/commands/shared_options.h"

namespace ebbscale::client {

struct TraceOptions {
  std::string output;
  bool overwrite = false;
};

void run_trace(const SharedOptions& shared, const TraceOptions& options);

}  // namespace ebbscale::client
