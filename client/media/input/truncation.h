// libav reports a clean end for most files that are cut short, so each format's own marks are read.
#pragma once

#include "client/media/libav.h"

namespace ebbscale::client {

// Where it lies in the file, in bytes.
struct LastPacket {
  std::int64_t start = 0;
  std::int64_t end = 0;
};

// Call once libav has reached the end. False wherever a cut cannot be told from an ending.
bool cut_short(const AVFormatContext& container, AVStream& video, LastPacket last);

}  // namespace ebbscale::client
