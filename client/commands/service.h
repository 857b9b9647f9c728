// `ebbscale start`, `stop`, `undeploy` and `logs`: the daemon that deploy put on a phone.
#pragma once

#include "client/commands/shared_options.h"
#include "client/phone/control.h"

namespace ebbscale::client {

struct LogsOptions {
  bool follow = false;
};

void run_start(const SharedOptions& shared);
void run_stop(const SharedOptions& shared);
void run_undeploy(const SharedOptions& shared);
void run_logs(const SharedOptions& shared, const LogsOptions& options);

// Asks a daemon that has just started for its status, the way that any command would reach it.
void report_health(const SharedOptions& shared, const Control& control, InstallMethod method);

}  // namespace ebbscale::client
