#include "client/pipeline/planes.h"

#include "client/media/pack.h"

extern "C" {
#include <libavutil/imgutils.h>
#include <libswscale/swscale.h>
}

namespace ebbscale::client {
namespace {

constexpr std::string_view failure = "cannot unpack a frame";

}  // namespace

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

void Planes::pack(const AVFrame& frame, std::span<std::uint8_t> pixels) const {
  pack_planes(frame, sent_layout_, pixels);
}

Frame Planes::unpack(const Picture& picture, const AVFrame& source, bool in_place) {
  Frame frame = make_frame();
  frame->format = sent_layout_;
  frame->width = 2 * source.width;
  frame->height = 2 * source.height;
  const int bytes = av_image_fill_arrays(frame->data, frame->linesize, picture.get(), sent_layout_,
                                         frame->width, frame->height, 1);
  // A sink that keeps frames gets one slot, and no more.
  if (in_place && !alpha_scaler_ && lent_.expired()) {
    frame->buf[0] = lend(picture, bytes);
  } else {
    frame = copy(*frame, source);
  }
  check(av_frame_copy_props(frame.get(), &source), failure);
  return frame;
}

AVBufferRef* Planes::lend(const Picture& picture, std::size_t bytes) {
  using Loan = std::shared_ptr<const Picture>;
  auto* loan = new Loan(std::make_shared<const Picture>(picture));
  lent_ = *loan;
  return allocated(av_buffer_create(
      const_cast<std::uint8_t*>(picture.get()), bytes,
      [](void* kept, std::uint8_t*) { delete static_cast<Loan*>(kept); }, loan,
      AV_BUFFER_FLAG_READONLY));
}

Frame Planes::copy(const AVFrame& picture, const AVFrame& source) {
  if (!av_frame_is_writable(upscaled_.get())) {
    av_frame_unref(upscaled_.get());
    upscaled_->format = source.format;
    upscaled_->width = picture.width;
    upscaled_->height = picture.height;
    check(av_frame_get_buffer(upscaled_.get(), 0), failure);
  }
  av_image_copy(upscaled_->data, upscaled_->linesize,
                const_cast<const std::uint8_t**>(picture.data), picture.linesize, sent_layout_,
                picture.width, picture.height);
  if (alpha_scaler_) {
    sws_scale(alpha_scaler_.get(), &source.data[3], &source.linesize[3], 0, source.height,
              &upscaled_->data[3], &upscaled_->linesize[3]);
  }
  return clone(*upscaled_);
}

}  // namespace ebbscale::client
