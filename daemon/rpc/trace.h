#pragma once

#include "daemon/rpc/status.h"

namespace ebbscale::v1 {
class Trace;
}

namespace ebbscale::daemon {

void describe(const Served& served, v1::Trace& trace);

}  // namespace ebbscale::daemon
