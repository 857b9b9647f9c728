#include "client/media/media_codec.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>
#include <span>
#include <thread>
#include <vector>

extern "C" {
#include <libavutil/pixdesc.h>
}

namespace ebbscale::client {
namespace {

constexpr std::string_view failure = "MediaCodec failed its trial";
std::atomic<bool> hung = false;

// From Android 15 on, a codec answers on these threads, which only apps have unasked.
void start_binder_threads() {
  // Termux loads MediaCodec in a linker namespace, which has a Binder of its own.
  void* termux = dlopen("libtermux-platform-ns.so", RTLD_NOW);
  const auto open =
      termux ? reinterpret_cast<decltype(&dlopen)>(dlsym(termux, "platform_dlopen")) : dlopen;
  void* library = open ? open("libbinder_ndk.so", RTLD_NOW) : nullptr;
  void* start = library ? dlsym(library, "ABinderProcess_startThreadPool") : nullptr;
  if (start) reinterpret_cast<void (*)()>(start)();
}

// What `trial` returns, or nothing if it throws or hangs. One that hangs keeps its thread for good,
// so it must own all that it uses; and no other is tried after it.
template <class Trial>
std::invoke_result_t<Trial> attempt(Trial trial) {
  if (hung || std::getenv("EBBSCALE_NO_MEDIACODEC")) return {};
  start_binder_threads();
  std::packaged_task<std::invoke_result_t<Trial>()> task(std::move(trial));
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  if (result.wait_for(std::chrono::seconds(3)) == std::future_status::timeout) {
    hung = true;
    return {};
  }
  try {
    return result.get();
  } catch (const std::runtime_error&) {
    return {};
  }
}

// All the frames of a whole video, after which the decoder is as it is after a seek.
std::vector<Frame> decode_all(AVCodecContext& decoder, std::span<const Packet> packets) {
  std::vector<Frame> frames;
  for (std::size_t i = 0; i <= packets.size(); ++i) {
    check(avcodec_send_packet(&decoder, i < packets.size() ? packets[i].get() : nullptr), failure);
    for (Frame frame = make_frame();
         received(avcodec_receive_frame(&decoder, frame.get()), failure); frame = make_frame()) {
      frames.push_back(std::move(frame));
    }
  }
  avcodec_flush_buffers(&decoder);
  return frames;
}

bool is_8_bit_420(const AVFrame& frame) {
  return among(av_get_pix_fmt_name(static_cast<AVPixelFormat>(frame.format)),
               "yuv420p,yuvj420p,nv12");
}

// The largest difference between their codes.
int distance(const AVFrame& a, const AVFrame& b) {
  if (a.width != b.width || a.height != b.height || !is_8_bit_420(a) || !is_8_bit_420(b))
    return 255;
  int largest = 0;
  for (int component = 0; component < 3; ++component) {
    const int shift = component > 0;
    const auto row_of = [&](const AVFrame& frame, int y) {
      std::vector<std::uint16_t> row(frame.width >> shift);
      av_read_image_line(row.data(), const_cast<const std::uint8_t**>(frame.data), frame.linesize,
                         av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format)), 0, y,
                         component, row.size(), 0);
      return row;
    };
    for (int y = 0; y < a.height >> shift; ++y) {
      const std::vector one = row_of(a, y), other = row_of(b, y);
      for (std::size_t x = 0; x < one.size(); ++x) {
        largest = std::max(largest, std::abs(one[x] - other[x]));
      }
    }
  }
  return largest;
}

bool is_plain(const AVFrame& frame) {
  const auto only_a_note = [](const AVFrameSideData* data) {
    return data->type == AV_FRAME_DATA_SEI_UNREGISTERED;
  };
  return is_8_bit_420(frame) && !is_interlaced(frame) && !frame.decode_error_flags &&
         std::ranges::all_of(std::span(frame.side_data, frame.nb_side_data), only_a_note);
}

// Slanting ramps, which any encoder keeps well, and which show a row or a plane that is misplaced.
Frame test_card(int width, int height) {
  Frame frame = make_frame();
  frame->width = width;
  frame->height = height;
  frame->format = AV_PIX_FMT_NV12;
  check(av_frame_get_buffer(frame.get(), 0), failure);
  const auto ramp = [](int at) { return 48 + std::abs(at % 320 - 160); };
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      frame->data[0][y * frame->linesize[0] + x] = ramp(x + 2 * y);
      frame->data[1][y / 2 * frame->linesize[1] + x] = ramp(x + 2 * y + x % 2 * 160);
    }
  }
  return frame;
}

}  // namespace

std::optional<HardwareDecoder> media_codec_decoder(const AVStream& track, const AVPacket& first,
                                                   std::int64_t max_pixels) {
  const std::string kind = avcodec_get_name(track.codecpar->codec_id);
  const AVCodec* codec = avcodec_find_decoder_by_name((kind + "_mediacodec").c_str());
  // Only of these does the standard fix every pixel.
  if (!codec || !among(kind.c_str(), "h264,hevc,vp8,vp9,av1") || first.pts == AV_NOPTS_VALUE)
    return {};
  return attempt([software = open_decoder(track, failure, max_pixels),
                  hardware = make_decoder(track, *codec, failure),
                  packet = clone(first)]() mutable -> std::optional<HardwareDecoder> {
    std::vector<Frame> right = decode_all(*software, {&packet, 1});
    if (right.size() != 1 || !is_plain(*right[0])) return {};
    check(avcodec_open2(hardware.get(), nullptr, nullptr), failure);
    for (int twice = 0; twice < 2; ++twice) {
      const std::vector<Frame> got = decode_all(*hardware, {&packet, 1});
      if (got.size() != 1 || got[0]->pts != packet->pts || distance(*got[0], *right[0]) > 0) {
        return {};
      }
    }
    return HardwareDecoder{std::move(hardware), std::move(right[0])};
  });
}

bool is_media_codec(const AVCodec& codec) {
  return std::string_view(codec.name).ends_with("_mediacodec");
}

bool passes_trial(const AVCodec& encoder, int width, int height) {
  return attempt([&encoder, width, height] {
    constexpr int frames = 3, fps = 30, tolerance = 32;
    const Codec hardware(allocated(avcodec_alloc_context3(&encoder)));
    hardware->width = width;
    hardware->height = height;
    hardware->pix_fmt = AV_PIX_FMT_NV12;
    hardware->framerate = {fps, 1};
    hardware->time_base = {1, fps};
    hardware->bit_rate = std::max<std::int64_t>(std::int64_t{width} * height * fps / 4, 1 << 20);
    check(avcodec_open2(hardware.get(), nullptr, nullptr), failure);
    const Frame card = test_card(width, height);
    std::vector<Packet> packets;
    for (card->pts = 0; card->pts <= frames; ++card->pts) {
      check(avcodec_send_frame(hardware.get(), card->pts < frames ? card.get() : nullptr), failure);
      for (Packet packet = make_packet();
           received(avcodec_receive_packet(hardware.get(), packet.get()), failure);
           packet = make_packet()) {
        packets.push_back(std::move(packet));
      }
    }
    const Codec software(allocated(avcodec_alloc_context3(avcodec_find_decoder(encoder.id))));
    check(avcodec_open2(software.get(), nullptr, nullptr), failure);
    const std::vector<Frame> got = decode_all(*software, packets);
    return got.size() == frames && distance(*got.back(), *card) <= tolerance;
  });
}

}  // namespace ebbscale::client
