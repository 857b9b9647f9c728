// `ebbscale top`: heat, clock, exit and pace, live in the terminal.
#pragma once

#include "client/commands/shared_options.h"

namespace ebbscale::client {

void run_top(const SharedOptions& shared);

}  // namespace ebbscale::client
