// The commands that record runs and draw them.
#pragma once

#include "client/command_line/shared.h"

namespace ebbscale::client {

inline void add_run_commands(CLI::App&, SharedOptions&) {}

}  // namespace ebbscale::client
