// `ebbscale report`: saved runs, or the daemon's history, as a page.
#pragma once

#include <string>
#include <vector>

#include "client/commands/shared_options.h"

namespace ebbscale::client {

struct ReportOptions {
  std::string output;
  std::vector<std::string> runs;
  bool overwrite = false;
};

void run_report(const SharedOptions& shared, const ReportOptions& options);

}  // namespace ebbscale::client
