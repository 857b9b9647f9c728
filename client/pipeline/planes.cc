#include "client/pipeline/planes.h"

#include <array>
#include <stdexcept>

#include "client/media/pack.h"
#include "proto/ebbscale.pb.h"

extern "C" {
#include <libavutil/imgutils.h>
#include <libswscale/swscale.h>
}

namespace ebbscale::client {

v1::StreamSettings stream_settings(const VideoInfo& video) {
  const PixelFormat& format = video.working;
  v1::StreamSettings settings;
  settings.set_width(video.width);
  settings.set_height(video.height);
  settings.set_bit_depth(format.depth());
  settings.set_layout(format.grey()                    ? v1::LAYOUT_GREY
                      : format.details().log2_chroma_h ? v1::LAYOUT_YUV420
                      : format.subsampled()            ? v1::LAYOUT_YUV422
                                                       : v1::LAYOUT_YUV444);
  // Both lists are in H.273's order.
  static_assert(AVCHROMA_LOC_BOTTOM - AVCHROMA_LOC_LEFT == int{v1::CHROMA_SITING_BOTTOM});
  settings.set_chroma_siting(static_cast<v1::ChromaSiting>(format.siting - AVCHROMA_LOC_LEFT));
  return settings;
}

void Planes::FreeScaler::operator()(SwsContext* scaler) const { sws_freeContext(scaler); }

Planes::Planes(const VideoInfo& video)
    : sent_layout_(video.working.without_alpha().layout), upscaled_(make_frame()) {
  if (!video.working.alpha()) return;
  const AVPixelFormat plane = planar_layout(1, video.working.depth());
  alpha_scaler_.reset(
      allocated(sws_getContext(video.width, video.height, plane, 2 * video.width, 2 * video.height,
                               plane, SWS_BICUBIC | SWS_ACCURATE_RND, nullptr, nullptr, nullptr)));
}

void Planes::pack(const AVFrame& frame, std::string& pixels) const {
  pack_planes(frame, sent_layout_, pixels);
}

Frame Planes::unpack(const std::string& pixels, const AVFrame& source) {
  constexpr std::string_view failure = "cannot unpack a frame";
  const int width = 2 * source.width;
  const int height = 2 * source.height;
  if (std::ssize(pixels) != av_image_get_buffer_size(sent_layout_, width, height, 1)) {
    throw std::runtime_error("the daemon sent a frame of the wrong size; is it another version?");
  }
  if (!av_frame_is_writable(upscaled_.get())) {
    av_frame_unref(upscaled_.get());
    upscaled_->format = source.format;
    upscaled_->width = width;
    upscaled_->height = height;
    check(av_frame_get_buffer(upscaled_.get(), 0), failure);
  }
  // Encoders' vector code needs aligned and padded rows, which the message does not have.
  std::array<std::uint8_t*, 4> planes{};
  std::array<int, 4> strides{};
  av_image_fill_arrays(planes.data(), strides.data(),
                       reinterpret_cast<const std::uint8_t*>(pixels.data()), sent_layout_, width,
                       height, 1);
  av_image_copy(upscaled_->data, upscaled_->linesize,
                const_cast<const std::uint8_t**>(planes.data()), strides.data(), sent_layout_,
                width, height);
  if (alpha_scaler_) {
    sws_scale(alpha_scaler_.get(), &source.data[3], &source.linesize[3], 0, source.height,
              &upscaled_->data[3], &upscaled_->linesize[3]);
  }
  Frame frame = clone(*upscaled_);
  check(av_frame_copy_props(frame.get(), &source), failure);
  return frame;
}

}  // namespace ebbscale::client
