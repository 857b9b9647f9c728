// What a picture's own bytes say, and libav does not pass on.
#pragma once

#include <string>

#include "client/media/libav.h"

namespace ebbscale::client {

// The EXIF orientation of a PNG or a TIFF, from 1 to 8; else zero.
int unreported_orientation(const AVCodecParameters& track, const AVPacket& first);

// True of a TIFF with several pages, of which libav decodes only the first.
bool has_later_pages(AVCodecID codec, const AVPacket& first);

// "is an animated WebP, ...", for a picture that libav would fail on without saying why; else
// empty.
std::string why_undecodable(AVCodecID codec, const AVPacket& first);

}  // namespace ebbscale::client
