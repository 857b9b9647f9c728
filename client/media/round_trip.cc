#include "client/media/round_trip.h"

#include <fmt/format.h>

#include <stdexcept>

namespace ebbscale::client {
namespace {

constexpr std::string_view failure = "cannot put the clip through H.264";

}  // namespace

RoundTrip::RoundTrip(int width, int height, double crf, std::function<void(Frame)> deliver)
    : deliver_(std::move(deliver)) {
  if (crf == 0) return;
  const AVCodec* x264 = avcodec_find_encoder_by_name("libx264");
  const AVCodec* h264 = avcodec_find_decoder(AV_CODEC_ID_H264);
  if (!x264 || !h264) {
    throw std::runtime_error(fmt::format(
        "this libav has no {}, which --crf needs; install one that has, or give --crf 0",
        x264 ? "H.264 decoder" : "libx264"));
  }
  encoder_.reset(allocated(avcodec_alloc_context3(x264)));
  encoder_->width = width;
  encoder_->height = height;
  encoder_->pix_fmt = AV_PIX_FMT_YUV420P;
  encoder_->time_base = time_base;
  encoder_->framerate = av_inv_q(time_base);
  encoder_->thread_count = 1;  // x264's output depends on the number of threads
  Options options;
  options.set("crf", fmt::format("{}", crf));
  check(avcodec_open2(encoder_.get(), x264, options.get()), failure);
  decoder_.reset(allocated(avcodec_alloc_context3(h264)));
  check(avcodec_open2(decoder_.get(), h264, nullptr), failure);
}

void RoundTrip::push(Frame frame) {
  if (!encoder_) return deliver_(std::move(frame));
  frame->pict_type = AV_PICTURE_TYPE_NONE;  // or x264 would copy the source's frame types
  encode(frame.get());
}

void RoundTrip::flush() {
  if (!encoder_) return;
  encode(nullptr);
  decode(nullptr);
}

void RoundTrip::encode(const AVFrame* frame) {
  check(avcodec_send_frame(encoder_.get(), frame), failure);
  const Packet packet = make_packet();
  while (received(avcodec_receive_packet(encoder_.get(), packet.get()), failure)) {
    decode(packet.get());
  }
}

void RoundTrip::decode(const AVPacket* packet) {
  check(avcodec_send_packet(decoder_.get(), packet), failure);
  for (Frame frame = make_frame();
       received(avcodec_receive_frame(decoder_.get(), frame.get()), failure);
       frame = make_frame()) {
    deliver_(std::move(frame));
  }
}

}  // namespace ebbscale::client
