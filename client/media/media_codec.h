// Android's hardware codecs, where libav has them. On some phones they hang, and on others they
// misplace rows, so each must pass a trial against libav's own decoder before it is used.
#pragma once

#include <optional>

#include "client/media/libav.h"

namespace ebbscale::client {

struct HardwareDecoder {
  Codec codec;
  Frame first;  // as libav's own decoder gives it, with the tags that MediaCodec lacks
};

// Absent unless the track is 8-bit 4:2:0 with no fields and no side data, which MediaCodec would
// lose, and its first packet decodes to the very pixels that it should.
std::optional<HardwareDecoder> media_codec_decoder(const AVStream& track, const AVPacket& first,
                                                   std::int64_t max_pixels);

bool is_media_codec(const AVCodec& codec);

// Whether it makes a faithful video of that size from NV12.
bool passes_trial(const AVCodec& encoder, int width, int height);

}  // namespace ebbscale::client
