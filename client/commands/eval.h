// `ebbscale eval`: scores a model's exits on pictures or on clips.
#pragma once

#include <optional>
#include <string>

#include "client/commands/shared_options.h"

namespace ebbscale::client {

struct EvalOptions {
  std::string input;
  std::string model;
  // Either of these asks for clips.
  std::optional<double> crf;
  std::optional<int> frames;
};

void run_eval(const SharedOptions& shared, const EvalOptions& options);

}  // namespace ebbscale::client
