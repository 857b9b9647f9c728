#pragma once

#include <map>
#include <optional>
#include <string>

#include "client/media/filter.h"
#include "client/media/input/source.h"
#include "client/media/output/encoder_settings.h"
#include "client/media/output/muxer.h"

namespace ebbscale::client {

// Players show a GIF's frame for a tenth of a second if it asks for less than a fiftieth.
inline constexpr int fastest_gif_fps = 50;

// Writes upscaled frames so that they look as the source's did: same colours, shape and way up.
class VideoEncoder {
 public:
  // May change the source's working format, to suit the output.
  VideoEncoder(Source& source, const EncoderChoice& choice, Muxer& muxer);

  // Takes a frame in the source's working format, at twice its size.
  void write(Frame frame);
  void flush();

  const AVCodecContext& codec() const { return *encoder_; }
  const PixelFormat& format() const { return format_; }
  // No vector code reads its frames, so their rows need no alignment or padding.
  bool takes_any_rows() const {
    return chain_.empty() && (encoder_->codec_id == AV_CODEC_ID_RAWVIDEO ||
                              encoder_->codec_id == AV_CODEC_ID_WRAPPED_AVFRAME);
  }
  std::int64_t frames_written() const { return frames_written_; }

 private:
  void describe_picture(const VideoInfo& video, const Orientation& turn);
  void encode(Frame frame);
  void send(const AVFrame* frame);

  Muxer& muxer_;
  AVRational source_time_base_;
  Codec encoder_;
  PixelFormat format_;
  std::string chain_;
  Filter filter_;
  AVStream* stream_ = nullptr;
  std::int64_t last_pts_ = INT64_MIN;
  std::int64_t next_gif_cs_ = INT64_MIN;            // the earliest time for a GIF's next frame
  std::map<std::int64_t, std::int64_t> durations_;  // by timestamp, for frames inside the encoder
  std::int64_t frames_written_ = 0;
};

}  // namespace ebbscale::client
