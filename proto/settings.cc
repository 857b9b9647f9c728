#include "proto/settings.h"

#include <stdexcept>
#include <string>

#include "proto/ebbscale.pb.h"
#include "proto/limits.h"

namespace ebbscale::proto {
namespace {

using std::to_string;

Layout read_layout(v1::Layout layout) {
  switch (layout) {
    case v1::LAYOUT_GREY:
      return Layout::grey;
    case v1::LAYOUT_YUV420:
      return Layout::yuv420;
    case v1::LAYOUT_YUV422:
      return Layout::yuv422;
    case v1::LAYOUT_YUV444:
      return Layout::yuv444;
    case v1::LAYOUT_NV12:
      return Layout::nv12;
    default:
      throw std::invalid_argument("the layout must be grey, 4:2:0, 4:2:2, 4:4:4 or NV12");
  }
}

std::pair<Siting, Siting> read_siting(v1::ChromaSiting siting) {
  switch (siting) {
    case v1::CHROMA_SITING_LEFT:
      return {Siting::first, Siting::centre};
    case v1::CHROMA_SITING_CENTER:
      return {Siting::centre, Siting::centre};
    case v1::CHROMA_SITING_TOP_LEFT:
      return {Siting::first, Siting::first};
    case v1::CHROMA_SITING_TOP:
      return {Siting::centre, Siting::first};
    case v1::CHROMA_SITING_BOTTOM_LEFT:
      return {Siting::first, Siting::second};
    case v1::CHROMA_SITING_BOTTOM:
      return {Siting::centre, Siting::second};
    default:
      throw std::invalid_argument("the chroma siting is not one that the daemon knows");
  }
}

}  // namespace

void require_frame_size(std::int64_t width, std::int64_t height) {
  if (frame_size_allowed(width, height)) return;
  throw std::invalid_argument("a frame of " + to_string(width) + "x" + to_string(height) +
                              " is outside the limits: 1x1 to " + to_string(max_long_side) + "x" +
                              to_string(max_short_side) + ", either way up");
}

FrameFormat read_format(const v1::StreamSettings& settings) {
  require_frame_size(settings.width(), settings.height());
  const Layout layout = read_layout(settings.layout());
  if (settings.bit_depth() < 8 || settings.bit_depth() > 16) {
    throw std::invalid_argument("the bit depth must be 8 to 16");
  }
  const auto [across, down] = read_siting(settings.chroma_siting());
  return {static_cast<int>(settings.width()),
          static_cast<int>(settings.height()),
          layout,
          static_cast<int>(settings.bit_depth()),
          across,
          down};
}

}  // namespace ebbscale::proto
