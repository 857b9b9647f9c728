// Owners for libav's objects, and its errors as exceptions.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/pixdesc.h>
}

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "client/media/libav_versions.h"

namespace ebbscale::client {

template <auto free_function>
struct Release {
  void operator()(auto* object) const { free_function(&object); }
};

using Frame = std::unique_ptr<AVFrame, Release<av_frame_free>>;
using Packet = std::unique_ptr<AVPacket, Release<av_packet_free>>;
using Codec = std::unique_ptr<AVCodecContext, Release<avcodec_free_context>>;

inline constexpr AVRational microseconds{1, AV_TIME_BASE};

template <class T>
T* allocated(T* object) {
  if (!object) throw std::bad_alloc();
  return object;
}

inline Frame make_frame() { return Frame(allocated(av_frame_alloc())); }
inline Packet make_packet() { return Packet(allocated(av_packet_alloc())); }
// These share their bytes with the original.
inline Frame clone(const AVFrame& frame) { return Frame(allocated(av_frame_clone(&frame))); }
inline Packet clone(const AVPacket& packet) { return Packet(allocated(av_packet_clone(&packet))); }

// Options for a codec or a container, which ignores those that it does not know.
class Options {
 public:
  Options() = default;
  Options(const Options&) = delete;
  Options& operator=(const Options&) = delete;
  ~Options() { av_dict_free(&entries_); }

  void set(const char* key, const std::string& value) {
    av_dict_set(&entries_, key, value.c_str(), 0);
  }
  AVDictionary** get() { return &entries_; }

 private:
  AVDictionary* entries_ = nullptr;
};

// Keeps libav off stderr. Its error codes say little, so its first message is kept instead.
void capture_libav_log();
// The first error logged on this thread since the last call, or since the last check().
std::string take_logged_error();
// The first that a container logged, and not a codec, since the last call.
std::string take_container_error();
// The largest width and height that libav has logged since the last call, or zeros. Its log is the
// only place where it gives the size of a frame that it turns down.
std::pair<unsigned, unsigned> take_logged_size();
// What libav logged, or else what `code` stands for.
std::string explain(int code);
// Throws "<failure>: <explanation>" if `code` is negative.
void check(int code, std::string_view failure);

// Whether a codec had something to give. Throws as check() does.
bool received(int code, std::string_view failure);

// Yet to be opened.
Codec make_decoder(const AVStream& stream, const AVCodec& codec, std::string_view failure);
// With more threads than one, damaged frames lose their marks.
Codec open_decoder(const AVStream& stream, std::string_view failure,
                   std::int64_t max_pixels = INT_MAX, int threads = 1);

// Null if the stream has none of that type.
const AVPacketSideData* find_side_data(const AVStream& stream, AVPacketSideDataType type);

// The value of a metadata tag; empty if there is none.
std::string tag(const AVDictionary* metadata, const char* key);
// Whether `name` is in a comma-separated list. A name such as "matroska,webm" counts as either.
inline bool among(const char* name, const char* list) {
  return av_match_list(name, list, ',') != 0;
}

inline bool is_cover(const AVStream& stream) {
  return (stream.disposition & AV_DISPOSITION_ATTACHED_PIC) != 0;
}

}  // namespace ebbscale::client
