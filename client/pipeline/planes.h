// Frames as a stream's slots hold them.
#pragma once

#include <span>

#include "client/lib/frame_stream.h"
#include "client/media/input/video_decoder.h"

struct SwsContext;

namespace ebbscale::client {

// The settings that describe the video's frames; the model and the exit are left to the caller.
v1::StreamSettings stream_settings(const VideoInfo& video);

// Converts between a video's working frames and unpadded planes. pack() and unpack() may run at
// the same time.
class Planes {
 public:
  explicit Planes(const VideoInfo& video);

  void pack(const AVFrame& frame, std::span<std::uint8_t> pixels) const;
  // The picture of `source` as a frame, with the source's timing and tags. Alpha, which the daemon
  // does not see, is enlarged here. An encoder's vector code needs aligned and padded rows, so the
  // picture is copied, unless `in_place` says that none will see it.
  Frame unpack(const Picture& picture, const AVFrame& source, bool in_place);

 private:
  struct FreeScaler {
    void operator()(SwsContext* scaler) const;
  };

  AVBufferRef* lend(const Picture& picture, std::size_t bytes);
  Frame copy(const AVFrame& picture, const AVFrame& source);

  AVPixelFormat sent_layout_;
  std::weak_ptr<const Picture> lent_;
  Frame upscaled_;  // its memory is used again, unless an encoder still holds it
  std::unique_ptr<SwsContext, FreeScaler> alpha_scaler_;
};

}  // namespace ebbscale::client
