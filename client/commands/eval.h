// `ebbscale eval`: scores a model's exits on a folder of pictures.
#pragma once

#include <string>

#include "client/commands/shared_options.h"

namespace ebbscale::client {

struct EvalOptions {
  std::string folder;
  std::string model;
};

void run_eval(const SharedOptions& shared, const EvalOptions& options);

}  // namespace ebbscale::client
