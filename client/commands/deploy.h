// `ebbscale deploy`: from a bundle to a running daemon on a phone.
#pragma once

#include "client/commands/shared_options.h"
#include "client/phone/own_files.h"
#include "proto/apps.h"

namespace ebbscale::client {

struct DeployOptions {
  std::string bundle;
  OwnFiles own;
  proto::AppChanges apps;
  std::string method;
  bool reboot = false;
};

void run_deploy(const SharedOptions& shared, const DeployOptions& options);

}  // namespace ebbscale::client
