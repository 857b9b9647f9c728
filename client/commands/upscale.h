// `ebbscale upscale`: doubles a video or a picture.
#pragma once

#include <optional>
#include <string>

#include "client/commands/shared_options.h"
#include "client/commands/stream_options.h"

namespace ebbscale::client {

struct UpscaleOptions {
  std::string input;
  StreamOptions stream;
  std::string output;
  std::string codec;
  std::optional<double> crf;
  bool overwrite = false;
};

void run_upscale(const SharedOptions& shared, const UpscaleOptions& options);

}  // namespace ebbscale::client
