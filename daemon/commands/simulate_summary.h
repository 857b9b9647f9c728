#pragma once

#include <string>
#include <vector>

#include "daemon/commands/commands.h"
#include "governor/simulation/score.h"

namespace ebbscale::daemon {

struct PolicySummary {
  std::string policy;
  governor::Summary summary;
};

// Prints a table with a column for each policy, or JSON.
void print_summaries(const std::string& phone, const SimulateOptions& options,
                     const std::vector<PolicySummary>& summaries);

}  // namespace ebbscale::daemon
