#include "client/media/transparency.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace ebbscale::client {
namespace {

constexpr int reach = 4;  // in pixels; the network draws little from further off

struct Position {
  int x;
  int y;
};

}  // namespace

bool has_transparency(const AVFrame& frame) {
  const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  const int nearly_opaque = 254 << (format.comp[0].depth - 8);
  std::vector<std::uint16_t> row(frame.width);
  for (int y = 0; y < frame.height; ++y) {
    av_read_image_line(row.data(), const_cast<const std::uint8_t**>(frame.data), frame.linesize,
                       &format, 0, y, 3, frame.width, 0);
    if (std::ranges::min(row) < nearly_opaque) return true;
  }
  return false;
}

void spread_into_transparency(AVFrame& frame) {
  const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  const int bytes = format.comp[0].step;
  const auto sample = [&](int plane, Position at) {
    const bool chroma = plane == 1 || plane == 2;
    return frame.data[plane] +
           (at.y >> (chroma ? format.log2_chroma_h : 0)) * frame.linesize[plane] +
           (at.x >> (chroma ? format.log2_chroma_w : 0)) * bytes;
  };
  std::vector<bool> hidden;
  for (int y = 0; y < frame.height; ++y) {
    for (int x = 0; x < frame.width; ++x) {
      const std::uint8_t* alpha = sample(3, {x, y});
      hidden.push_back(alpha[0] == 0 && alpha[bytes - 1] == 0);
    }
  }
  if (std::ranges::find(hidden, true) == hidden.end()) return;
  check(av_frame_make_writable(&frame), "cannot convert a frame");

  // A subsampled colour may be shared with a visible pixel, and is left alone.
  const int planes = format.log2_chroma_w ? 1 : 3;
  for (int ring = 0; ring < reach; ++ring) {
    const std::vector<bool> before = hidden;
    for (int y = 0; y < frame.height; ++y) {
      for (int x = 0; x < frame.width; ++x) {
        if (!before[y * frame.width + x]) continue;
        for (const Position from : {Position{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}}) {
          const bool inside =
              from.x >= 0 && from.x < frame.width && from.y >= 0 && from.y < frame.height;
          if (!inside || before[from.y * frame.width + from.x]) continue;
          for (int plane = 0; plane < planes; ++plane) {
            std::memcpy(sample(plane, {x, y}), sample(plane, from), bytes);
          }
          hidden[y * frame.width + x] = false;
          break;
        }
      }
    }
  }
}

}  // namespace ebbscale::client
