// `ebbscale status`: what the daemon is doing, and why.
#pragma once

#include "client/commands/shared_options.h"

namespace ebbscale::client {

void run_status(const SharedOptions& shared);

}  // namespace ebbscale::client
