// Gives libav an h264_mediacodec, made of its own decoder and of x264, with MediaCodec's ways:
// NV12, guessed tags, and no answer until Binder's threads run. It stands for libbinder_ndk.so too.
//
// MEDIACODEC_FAULT is "refuses", "hangs" or "garbles". MEDIACODEC_LOG gets a byte for each frame
// that is decoded.
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

extern "C" {
#include <libavcodec/avcodec.h>
}

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace {

constexpr std::string_view our_name = "h264_mediacodec";
std::atomic<bool> binder_started = false;

// libav keeps more about a codec after its public part.
struct Renamed {
  explicit Renamed(const AVCodec* original) {
    std::memcpy(static_cast<void*>(this), original, sizeof *this);
    codec.name = our_name.data();
    codec.capabilities &= ~AV_CODEC_CAP_FRAME_THREADS;
  }
  AVCodec codec;
  char hidden[256];
};

bool is_ours(const AVCodecContext* context) { return context->codec->name == our_name; }

bool has_fault(std::string_view name) {
  const char* fault = std::getenv("MEDIACODEC_FAULT");
  return fault && fault == name;
}

// With nothing but its pixels and its time, in rows that are one too long if it garbles.
AVFrame* as_nv12(const AVFrame& from) {
  AVFrame* to = av_frame_alloc();
  to->width = from.width;
  to->height = from.height;
  to->format = AV_PIX_FMT_NV12;
  av_frame_get_buffer(to, 0);
  to->pts = from.pts;
  to->best_effort_timestamp = from.best_effort_timestamp;
  const bool planar = from.format != AV_PIX_FMT_NV12;
  for (int y = 0; y < from.height; ++y) {
    for (int x = 0; x < from.width; ++x) {
      const int luma_x = has_fault("garbles") ? (x + y) % from.width : x;
      to->data[0][y * to->linesize[0] + x] = from.data[0][y * from.linesize[0] + luma_x];
      const int plane = planar ? 1 + x % 2 : 1;
      to->data[1][y / 2 * to->linesize[1] + x] =
          from.data[plane][y / 2 * from.linesize[plane] + (planar ? x / 2 : x)];
    }
  }
  return to;
}

}  // namespace

extern "C" {

void ABinderProcess_startThreadPool() { binder_started = true; }

const AVCodec* avcodec_find_decoder_by_name(const char* name) {
  static const Renamed ours(REAL(avcodec_find_decoder_by_name)("h264"));
  return name == our_name ? &ours.codec : REAL(avcodec_find_decoder_by_name)(name);
}

const AVCodec* avcodec_find_encoder_by_name(const char* name) {
  static const Renamed ours(REAL(avcodec_find_encoder_by_name)("libx264"));
  return name == our_name ? &ours.codec : REAL(avcodec_find_encoder_by_name)(name);
}

int avcodec_open2(AVCodecContext* avctx, const AVCodec* codec, AVDictionary** options) {
  if (avctx->codec && is_ours(avctx)) {
    while (!binder_started || has_fault("hangs")) pause();
    const bool planes = av_codec_is_encoder(avctx->codec) && avctx->pix_fmt != AV_PIX_FMT_NV12;
    if (planes || has_fault("refuses")) return AVERROR_EXTERNAL;
  }
  return REAL(avcodec_open2)(avctx, codec, options);
}

int avcodec_receive_frame(AVCodecContext* avctx, AVFrame* frame) {
  const int code = REAL(avcodec_receive_frame)(avctx, frame);
  if (code < 0 || !is_ours(avctx)) return code;
  AVFrame* bare = as_nv12(*frame);
  bare->colorspace = AVCOL_SPC_BT470BG;
  av_frame_unref(frame);
  av_frame_move_ref(frame, bare);
  av_frame_free(&bare);
  if (std::FILE* log = std::fopen(std::getenv("MEDIACODEC_LOG"), "a")) {
    std::fputc('.', log);
    std::fclose(log);
  }
  return code;
}

int avcodec_send_frame(AVCodecContext* avctx, const AVFrame* frame) {
  if (!frame || !is_ours(avctx)) return REAL(avcodec_send_frame)(avctx, frame);
  AVFrame* bare = as_nv12(*frame);
  const int code = REAL(avcodec_send_frame)(avctx, bare);
  av_frame_free(&bare);
  return code;
}
}
