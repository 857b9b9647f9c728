#include "client/media/input/truncation.h"

#include <array>
#include <cstring>
#include <numeric>

extern "C" {
#include <libavutil/intreadwrite.h>
#include <libavutil/opt.h>
}

namespace ebbscale::client {
namespace {

// Most containers are a row of chunks, each of which begins with its kind and its length. These
// are a chunk's first bytes, with zeros beyond the end of the file.
using Head = std::array<std::uint8_t, 288>;

bool has(const Head& head, std::size_t at, std::string_view mark) {
  return std::memcmp(&head[at], mark.data(), mark.size()) == 0;
}

// Whether the chunks from `position` on run past the end of the file. `length_of` gives zero for
// what it does not know, since whole files may end in junk.
bool overruns(AVIOContext& file, std::int64_t position, const auto& length_of) {
  for (const std::int64_t size = avio_size(&file); position < size;) {
    Head head{};
    if (avio_seek(&file, position, SEEK_SET) < 0) return false;
    avio_read(&file, head.data(), head.size());
    const std::int64_t length = length_of(head);
    if (length <= 0) return false;
    if (length > size - position) return true;
    position += length;
  }
  return false;
}

std::int64_t asf_object(const Head& head) {
  const bool header_or_data = has(head, 0, "\x30\x26\xb2\x75") || has(head, 0, "\x36\x26\xb2\x75");
  return header_or_data ? static_cast<std::int64_t>(AV_RL64(&head[16])) : 0;
}

std::int64_t avi_chunk(const Head& head) {
  if (has(head, 0, "RIFF")) return 12;  // only its header, since writers differ over its length
  const std::int64_t size = AV_RL32(&head[4]);
  const bool known = has(head, 0, "LIST") || has(head, 0, "JUNK") || has(head, 0, "idx1");
  const bool written_to_a_pipe = size == UINT32_MAX;
  if (head[0] == 0 && head[1] != 0) return 1;  // the padding after a chunk of odd size
  return known && !written_to_a_pipe ? 8 + size : 0;
}

// Counted from the field before each tag, which some writers leave out after the last.
constexpr int flv_back_pointer = 4;
std::int64_t flv_tag(const Head& head) {
  constexpr int sound = 8, video = 9, script = 18;
  const std::uint8_t* tag = &head[flv_back_pointer];
  const bool known = tag[0] == sound || tag[0] == video || tag[0] == script;
  return known ? flv_back_pointer + 11 + AV_RB24(tag + 1) : 0;
}

std::int64_t mp4_box(const Head& head) {
  const std::int64_t size = AV_RB32(head.data());
  const std::string name(&head[4], &head[8]);
  if (!among(name.c_str(), "ftyp,styp,sidx,free,wide,uuid,moov,moof,mdat")) return 0;
  return size == 1 ? static_cast<std::int64_t>(AV_RB64(&head[8])) : size;
}

std::int64_t mpeg_packet(const Head& head) {
  constexpr int pack_header = 0xba;
  if (AV_RB24(head.data()) != 1 || head[3] < pack_header) return 0;
  if (head[3] > pack_header) return 6 + AV_RB16(&head[4]);
  const bool mpeg2 = head[4] >> 6 == 1;
  return mpeg2 ? 14 + (head[13] & 7) : 12;
}

std::int64_t mxf_item(const Head& head) {
  if (!has(head, 0, "\x06\x0e\x2b\x34")) return 0;
  // After the key, a short length stands for itself; a long one begins with its count of bytes.
  const int length_bytes = head[16] < 0x80 ? 0 : head[16] - 0x80;
  std::uint64_t size = length_bytes == 0 ? head[16] : 0;
  for (int i = 0; i < length_bytes; ++i) size = size << 8 | head[17 + i];
  return static_cast<std::int64_t>(17 + length_bytes + size);
}

// A whole Ogg file ends with a page that says so.
bool ogg_cut(AVIOContext& file, LastPacket last) {
  constexpr int end_of_stream = 4;
  bool ended = true;
  const auto page = [&](const Head& head) {
    if (!has(head, 0, "OggS")) return 0;
    ended = (head[5] & end_of_stream) != 0;
    const int segments = head[26];
    return std::accumulate(&head[27], &head[27 + segments], 27 + segments);
  };
  return overruns(file, last.start, page) || !ended;
}

// An image or an extension is followed by blocks, each with its length, and the last of none.
bool gif_cut(AVIOContext& file) {
  bool in_blocks = false;
  const auto palette = [](int flags) { return flags & 0x80 ? 6 << (flags & 7) : 0; };
  const auto piece = [&](const Head& head) {
    if (in_blocks) {
      in_blocks = head[0] > 0;
      return 1 + head[0];
    }
    if (has(head, 0, "GIF8")) return 13 + palette(head[10]);
    in_blocks = head[0] == ',' || head[0] == '!';
    return head[0] == ',' ? 11 + palette(head[9]) : in_blocks ? 2 : 0;
  };
  return overruns(file, 0, piece) || in_blocks;
}

// A recording may stop at any packet, but not within one. libav's positions are a packet's start,
// except where packets have a checksum after them.
bool transport_stream_cut(const AVFormatContext& container, LastPacket last) {
  constexpr std::int64_t plain = 188, with_checksum = 204;
  constexpr int sync_mark = 0x47;
  std::int64_t packet = 0;
  av_opt_get_int(container.priv_data, "ts_packetsize", 0, &packet);
  if (packet <= 0 || packet == with_checksum) return false;
  const std::int64_t size = avio_size(container.pb);
  const std::int64_t left_over = (size - last.start) % packet;
  // What is left over is junk, unless it begins as a packet does. M2TS has a time before the mark.
  const std::int64_t mark_at = packet - plain;
  if (left_over <= mark_at) return left_over > 0;
  return avio_seek(container.pb, size - left_over + mark_at, SEEK_SET) >= 0 &&
         avio_r8(container.pb) == sync_mark;
}

bool index_overruns(AVIOContext& file, AVStream& video) {
  const AVIndexEntry* last =
      avformat_index_get_entry(&video, avformat_index_get_entries_count(&video) - 1);
  return last && last->pos + last->size > avio_size(&file);
}

}  // namespace

bool cut_short(const AVFormatContext& container, AVStream& video, LastPacket last) {
  const auto is = [&](const char* name) { return among(container.iformat->name, name); };
  if (!container.pb) return false;
  AVIOContext& file = *container.pb;
  if (is("yuv4mpegpipe")) return avio_tell(&file) > last.end;
  if (avio_size(&file) <= 0) return false;
  if (is("asf")) return overruns(file, 0, asf_object);
  if (is("avi")) return overruns(file, 0, avi_chunk);
  if (is("flv")) return overruns(file, last.start - flv_back_pointer, flv_tag);
  if (is("gif")) return gif_cut(file);
  if (is("mov")) return overruns(file, 0, mp4_box) || index_overruns(file, video);
  if (is("mpeg")) return overruns(file, last.start, mpeg_packet);
  if (is("mpegts")) return transport_stream_cut(container, last);
  if (is("mxf")) return overruns(file, last.start, mxf_item);
  return is("ogg") && ogg_cut(file, last);
}

}  // namespace ebbscale::client
