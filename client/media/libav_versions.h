// All that differs between the FFmpeg releases from 5.1 on.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#if LIBAVCODEC_VERSION_INT < AV_VERSION_INT(60, 26, 100)
#define AV_PROFILE_AAC_HE FF_PROFILE_AAC_HE
#define AV_PROFILE_AAC_HE_V2 FF_PROFILE_AAC_HE_V2
#define AV_PROFILE_AAC_LOW FF_PROFILE_AAC_LOW
#define AV_PROFILE_H264_HIGH_444_PREDICTIVE FF_PROFILE_H264_HIGH_444_PREDICTIVE
#endif

namespace ebbscale::client {

std::int64_t& duration_of(AVFrame& frame);

bool is_interlaced(const AVFrame& frame);
void set_field_order(AVFrame& frame, AVFieldOrder order);

// Where chroma lies between two luma samples, across and down, from 0 to 256.
std::optional<std::pair<int, int>> chroma_position(AVChromaLocation siting);

std::span<const AVPacketSideData> side_data_of(const AVStream& stream);
// Call it once the stream has its codec's parameters, which would replace it.
void attach(AVStream& stream, const AVPacketSideData& data);

// What an encoder takes. A list is empty if it takes anything, and else has libav's end mark
// just past its end.
std::span<const AVPixelFormat> layouts_of(const AVCodec& encoder);
std::span<const AVRational> frame_rates_of(const AVCodec& encoder);
std::span<const AVSampleFormat> sample_formats_of(const AVCodec& encoder);
std::span<const int> sample_rates_of(const AVCodec& encoder);

// Whether the picture is stored in several tracks, a tile in each, as phones store HEIC and AVIF.
bool is_tile(const AVFormatContext& container, const AVStream& track);

// FFmpeg 5 takes Opus's delay off when it reads Matroska, and does not put it back when it writes.
bool matroska_drops_opus_delay();

}  // namespace ebbscale::client
