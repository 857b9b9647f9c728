#include "client/media/libav_versions.h"

#include <algorithm>
#include <cstring>

#include "client/media/libav.h"

// Each version below is the one that FFmpeg's doc/APIchanges gives for the newer form.

namespace ebbscale::client {

std::int64_t& duration_of(AVFrame& frame) {
#if LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(57, 30, 100)
  return frame.duration;
#else
  return frame.pkt_duration;
#endif
}

bool is_interlaced(const AVFrame& frame) {
#if LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(58, 7, 100)
  return (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0;
#else
  return frame.interlaced_frame != 0;
#endif
}

void set_field_order(AVFrame& frame, AVFieldOrder order) {
  const bool interlaced = order > AV_FIELD_PROGRESSIVE;
  const bool top_first = order == AV_FIELD_TT || order == AV_FIELD_TB;
#if LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(58, 7, 100)
  frame.flags &= ~(AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST);
  if (interlaced) frame.flags |= AV_FRAME_FLAG_INTERLACED;
  if (top_first) frame.flags |= AV_FRAME_FLAG_TOP_FIELD_FIRST;
#endif
    // For as long as libav has the older fields, it sets the flags again from them.
#if LIBAVUTIL_VERSION_MAJOR < 60
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  frame.interlaced_frame = interlaced;
  frame.top_field_first = top_first;
#pragma GCC diagnostic pop
#endif
}

std::optional<std::pair<int, int>> chroma_position(AVChromaLocation siting) {
  int x = 0;
  int y = 0;
#if LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(57, 37, 100)
  const int code = av_chroma_location_enum_to_pos(&x, &y, siting);
#else
  const int code = avcodec_enum_to_chroma_pos(&x, &y, siting);
#endif
  return code == 0 ? std::optional(std::pair(x, y)) : std::nullopt;
}

#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 30, 100)

std::span<const AVPacketSideData> side_data_of(const AVStream& stream) {
  return std::span(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data);
}

void attach(AVStream& stream, const AVPacketSideData& data) {
  AVCodecParameters& track = *stream.codecpar;
  const AVPacketSideData* added = allocated(av_packet_side_data_new(
      &track.coded_side_data, &track.nb_coded_side_data, data.type, data.size, 0));
  std::memcpy(added->data, data.data, data.size);
}

#else

std::span<const AVPacketSideData> side_data_of(const AVStream& stream) {
  return std::span(stream.side_data, stream.nb_side_data);
}

void attach(AVStream& stream, const AVPacketSideData& data) {
  std::memcpy(allocated(av_stream_new_side_data(&stream, data.type, data.size)), data.data,
              data.size);
}

#endif

#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 13, 100)

template <class T>
static std::span<const T> supported(const AVCodec& encoder, AVCodecConfig what) {
  const void* list = nullptr;
  int count = 0;
  avcodec_get_supported_config(nullptr, &encoder, what, 0, &list, &count);
  return std::span(static_cast<const T*>(list), count);
}

std::span<const AVPixelFormat> layouts_of(const AVCodec& encoder) {
  return supported<AVPixelFormat>(encoder, AV_CODEC_CONFIG_PIX_FORMAT);
}

std::span<const AVRational> frame_rates_of(const AVCodec& encoder) {
  return supported<AVRational>(encoder, AV_CODEC_CONFIG_FRAME_RATE);
}

std::span<const AVSampleFormat> sample_formats_of(const AVCodec& encoder) {
  return supported<AVSampleFormat>(encoder, AV_CODEC_CONFIG_SAMPLE_FORMAT);
}

std::span<const int> sample_rates_of(const AVCodec& encoder) {
  return supported<int>(encoder, AV_CODEC_CONFIG_SAMPLE_RATE);
}

#else

template <class T>
static std::span<const T> until(const T* list, auto is_end_mark) {
  std::size_t count = 0;
  while (list && !is_end_mark(list[count])) ++count;
  return {list, count};
}

std::span<const AVPixelFormat> layouts_of(const AVCodec& encoder) {
  return until(encoder.pix_fmts, [](auto layout) { return layout == AV_PIX_FMT_NONE; });
}

std::span<const AVRational> frame_rates_of(const AVCodec& encoder) {
  return until(encoder.supported_framerates, [](auto rate) { return rate.num == 0; });
}

std::span<const AVSampleFormat> sample_formats_of(const AVCodec& encoder) {
  return until(encoder.sample_fmts, [](auto format) { return format == AV_SAMPLE_FMT_NONE; });
}

std::span<const int> sample_rates_of(const AVCodec& encoder) {
  return until(encoder.supported_samplerates, [](int rate) { return rate == 0; });
}

#endif

bool is_tile([[maybe_unused]] const AVFormatContext& container,
             [[maybe_unused]] const AVStream& track) {
#if LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(60, 22, 100)
  for (const AVStreamGroup* group :
       std::span(container.stream_groups, container.nb_stream_groups)) {
    if (group->type == AV_STREAM_GROUP_PARAMS_TILE_GRID &&
        std::ranges::count(std::span(group->streams, group->nb_streams), &track) > 0) {
      return true;
    }
  }
#endif
  return false;
}

bool matroska_drops_opus_delay() { return LIBAVFORMAT_VERSION_MAJOR < 60; }

}  // namespace ebbscale::client
