// The start of a video, as a test for an upscaler.
#pragma once

#include <string>

#include "client/quality/example.h"

namespace ebbscale::client {

struct ClipOptions {
  int frames = 48;  // at most
  double crf = 0;   // 0 is lossless
};

// The originals are upright, at most 720 rows, limited range, and cropped to multiples of 4. They
// are halved by bicubic and put through x264, and the baseline is Lanczos. Every frame is kept in
// memory; throws std::invalid_argument if that many would take too much.
Example load_clip(const std::string& path, const ClipOptions& options);

}  // namespace ebbscale::client
