// `ebbscale doctor`: each link from adb to the clocks, and how to mend the one that is broken.
#pragma once

#include "client/commands/shared_options.h"

namespace ebbscale::client {

void run_doctor(const SharedOptions& shared);

}  // namespace ebbscale::client
