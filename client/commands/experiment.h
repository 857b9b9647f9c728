// `ebbscale experiment`: one workload under each policy in turn, from the same temperature.
#pragma once

#include <string>
#include <vector>

#include "client/commands/shared_options.h"

namespace ebbscale::client {

struct ExperimentOptions {
  std::string input, folder, model;
  std::vector<std::string> policies{"none", "atm", "planner"};
  double minutes = 30;
  double cool_to_c = 40;
  double fps = 0;  // 0 is unpaced
  int repeat = 1;
  bool resume = false;
  bool overwrite = false;
};

void run_experiment(const SharedOptions& shared, const ExperimentOptions& options);

}  // namespace ebbscale::client
