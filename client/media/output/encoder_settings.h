// Which encoder a video gets, and what it is told.
#pragma once

#include <optional>
#include <string>

#include "client/media/input/video_decoder.h"
#include "client/media/output/muxer.h"

namespace ebbscale::client {

struct EncoderChoice {
  std::string codec;  // an encoder or a codec; empty leaves it to the container and the depth
  std::optional<double> crf;
  // For text subtitles. Only ASS has line numbers, by which a player knows what it gets twice.
  bool text_as_ass = false;
};

const AVCodec& choose_encoder(const EncoderChoice& choice, const VideoInfo& video,
                              const Muxer& muxer);

// The format, of those that the encoder takes, that loses least and that players expect.
PixelFormat choose_format(const AVCodec& codec, const VideoInfo& video, const Muxer& muxer);

// Asks for a quality that keeps the detail just gained. The encoder has its size and rate already.
void set_quality(AVCodecContext& encoder, Options& options, std::optional<double> crf,
                 const VideoInfo& video);

// Hands the source's mastering display and light levels to the encoder.
void pass_on_hdr(const AVStream& from, const AVFrame& first, Options& options);
// And to the container, once the encoder is open.
void pass_on_hdr(const AVStream& from, const AVFrame& first, AVStream& to);

}  // namespace ebbscale::client
