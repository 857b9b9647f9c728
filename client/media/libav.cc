#include "client/media/libav.h"

#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <stdexcept>
#include <utility>

namespace ebbscale::client {
namespace {

thread_local std::string logged_error;
thread_local std::string container_error;
thread_local std::pair<unsigned, unsigned> logged_size;

void note_size(const std::string& text, const char* pattern) {
  unsigned width = 0;
  unsigned height = 0;
  std::sscanf(text.c_str(), pattern, &width, &height);
  if (std::uint64_t{width} * height > std::uint64_t{logged_size.first} * logged_size.second) {
    logged_size = {width, height};
  }
}

void on_log(void* object, int level, const char* format, va_list arguments) {
  // The JPEG decoder gives no error of its own for a size that so few bytes could not fill.
  const bool jpeg_size = std::string_view(format).starts_with("sof0: picture: ");
  if ((level & 0xff) > AV_LOG_ERROR && !jpeg_size) return;
  std::array<char, 256> buffer{};
  std::vsnprintf(buffer.data(), buffer.size(), format, arguments);
  std::string text = buffer.data();
  text.erase(text.find_last_not_of(" .!\n") + 1);
  note_size(text, jpeg_size ? "sof0: picture: %ux%u" : "Picture size %ux%u");
  if (jpeg_size) return;
  if (logged_error.empty()) logged_error = text;
  const bool from_container =
      object && *static_cast<const AVClass**>(object) == avformat_get_class();
  if (from_container && container_error.empty()) container_error = text;
}

}  // namespace

void capture_libav_log() { av_log_set_callback(on_log); }

std::string take_logged_error() { return std::exchange(logged_error, {}); }

std::string take_container_error() { return std::exchange(container_error, {}); }

std::pair<unsigned, unsigned> take_logged_size() { return std::exchange(logged_size, {}); }

std::string explain(int code) {
  if (!logged_error.empty()) return take_logged_error();
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  return av_make_error_string(text.data(), text.size(), code);
}

void check(int code, std::string_view failure) {
  if (code < 0) throw std::runtime_error(fmt::format("{}: {}", failure, explain(code)));
  logged_error.clear();
}

bool received(int code, std::string_view failure) {
  if (code == AVERROR(EAGAIN) || code == AVERROR_EOF) return false;
  check(code, failure);
  return true;
}

Codec make_decoder(const AVStream& stream, const AVCodec& codec, std::string_view failure) {
  Codec decoder(allocated(avcodec_alloc_context3(&codec)));
  check(avcodec_parameters_to_context(decoder.get(), stream.codecpar), failure);
  decoder->pkt_timebase = stream.time_base;
  return decoder;
}

Codec open_decoder(const AVStream& stream, std::string_view failure, std::int64_t max_pixels,
                   int threads) {
  const AVCodec* codec = avcodec_find_decoder(stream.codecpar->codec_id);
  // libav's own VP8 and VP9 decoders pass over WebM's alpha.
  if (codec && among(codec->name, "vp8,vp9") && tag(stream.metadata, "alpha_mode") == "1") {
    const char* name = codec->id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9";
    if (const AVCodec* whole = avcodec_find_decoder_by_name(name)) codec = whole;
  }
  if (!codec) {
    throw std::runtime_error(fmt::format("{}: this libav has no decoder for {}", failure,
                                         avcodec_get_name(stream.codecpar->codec_id)));
  }
  Codec decoder = make_decoder(stream, *codec, failure);
  decoder->max_pixels = max_pixels;
  decoder->thread_count = threads;
  check(avcodec_open2(decoder.get(), codec, nullptr), failure);
  return decoder;
}

const AVPacketSideData* find_side_data(const AVStream& stream, AVPacketSideDataType type) {
  for (const AVPacketSideData& data : side_data_of(stream)) {
    if (data.type == type) return &data;
  }
  return nullptr;
}

std::string tag(const AVDictionary* metadata, const char* key) {
  const AVDictionaryEntry* entry = av_dict_get(metadata, key, nullptr, 0);
  return entry ? entry->value : "";
}

}  // namespace ebbscale::client
