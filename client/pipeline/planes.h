// Frames as the daemon's messages carry them.
#pragma once

#include <string>

#include "client/media/input/video_decoder.h"

struct SwsContext;

namespace ebbscale::v1 {
class StreamSettings;
}

namespace ebbscale::client {

// The settings that describe the video's frames; the model and the exit are left to the caller.
v1::StreamSettings stream_settings(const VideoInfo& video);

// Converts between a video's working frames and unpadded planes. pack() and unpack() may run at
// the same time.
class Planes {
 public:
  explicit Planes(const VideoInfo& video);

  void pack(const AVFrame& frame, std::string& pixels) const;
  // The daemon's reply to `source` as a frame, with the source's timing and tags. Alpha, which the
  // daemon does not see, is enlarged here.
  Frame unpack(const std::string& pixels, const AVFrame& source);

 private:
  struct FreeScaler {
    void operator()(SwsContext* scaler) const;
  };

  AVPixelFormat sent_layout_;
  Frame upscaled_;  // its memory is used again, unless an encoder still holds it
  std::unique_ptr<SwsContext, FreeScaler> alpha_scaler_;
};

}  // namespace ebbscale::client
