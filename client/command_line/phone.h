// The commands that install and look after the daemon on a phone.
#pragma once

#include "client/command_line/shared.h"

namespace ebbscale::client {

inline void add_phone_commands(CLI::App&, SharedOptions&) {}

}  // namespace ebbscale::client
