// `ebbscale doctor`: each link from adb or Termux to the clocks, and how to mend a broken one.
#pragma once

#include "client/commands/shared_options.h"

namespace ebbscale::client {

void run_doctor(const SharedOptions& shared);

}  // namespace ebbscale::client
