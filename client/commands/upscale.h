// `ebbscale upscale`: doubles a video or a picture.
#pragma once

#include <optional>
#include <string>

#include "client/commands/shared_options.h"

namespace ebbscale::client {

struct UpscaleOptions {
  std::string input;
  std::string output;
  std::string model;
  int exit = 0;  // 0 leaves it to the daemon's policy
  bool live = false;
  std::optional<double> deadline_ms;
  std::string start;
  std::string duration;
  std::string codec;
  std::optional<double> crf;
  bool overwrite = false;
};

void run_upscale(const SharedOptions& shared, const UpscaleOptions& options);

}  // namespace ebbscale::client
