#include "client/media/pack.h"

extern "C" {
#include <libavutil/imgutils.h>
}

namespace ebbscale::client {

void pack_planes(const AVFrame& frame, AVPixelFormat layout, std::string& pixels) {
  const int size = av_image_get_buffer_size(layout, frame.width, frame.height, 1);
  pixels.resize(size);
  check(av_image_copy_to_buffer(reinterpret_cast<std::uint8_t*>(pixels.data()), size, frame.data,
                                frame.linesize, layout, frame.width, frame.height, 1),
        "cannot pack a frame");
}

}  // namespace ebbscale::client
