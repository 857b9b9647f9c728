#include "client/media/pack.h"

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

}  // namespace ebbscale::client
