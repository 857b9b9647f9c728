#include "client/media/pack.h"

#include <algorithm>
#include <array>

extern "C" {
#include <libavutil/imgutils.h>
}

namespace ebbscale::client {

void pack_planes(const AVFrame& frame, AVPixelFormat layout, std::string& pixels) {
  pixels.resize(av_image_get_buffer_size(layout, frame.width, frame.height, 1));
  pack_planes(frame, layout, {reinterpret_cast<std::uint8_t*>(pixels.data()), pixels.size()});
}

void pack_planes(const AVFrame& frame, AVPixelFormat layout, std::span<std::uint8_t> pixels) {
  check(av_image_copy_to_buffer(pixels.data(), static_cast<int>(pixels.size()), frame.data,
                                frame.linesize, layout, frame.width, frame.height, 1),
        "cannot pack a frame");
}

std::span<std::uint8_t> packed_bytes(const AVFrame& frame) {
  std::array<std::uint8_t*, 4> planes{};
  std::array<int, 4> row_bytes{};
  const int size =
      av_image_fill_arrays(planes.data(), row_bytes.data(), frame.data[0],
                           static_cast<AVPixelFormat>(frame.format), frame.width, frame.height, 1);
  const bool packed = size > 0 && std::equal(planes.begin(), planes.end(), frame.data) &&
                      std::equal(row_bytes.begin(), row_bytes.end(), frame.linesize);
  return std::span(frame.data[0], packed ? size : 0);
}

}  // namespace ebbscale::client
