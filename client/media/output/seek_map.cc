#include "client/media/output/seek_map.h"

#include <algorithm>
#include <string_view>

namespace ebbscale::client {
namespace {

constexpr std::int64_t most_cues = 1 << 18;
// A part may outgrow its room. That is harmless unless a player then seeks to the very place where
// it is reading, and this much room makes that too rare to matter.
constexpr std::int64_t part_bytes = std::int64_t{1} << 36;

constexpr std::string_view segment_id = "\x18\x53\x80\x67", cues_id = "\x1c\x53\xbb\x6b",
                           cue_point_id = "\xbb", cue_time_id = "\xb3", positions_id = "\xb7",
                           cue_track_id = "\xf7", cluster_position_id = "\xf1", void_id = "\xec";
constexpr int long_length_bytes = 8;

std::string big_endian(std::uint64_t number, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(number >> 8 * bytes);
  return text;
}

// An EBML length says how long it is by the place of its first set bit.
std::string opening(std::string_view id, std::uint64_t length, int length_bytes) {
  return std::string(id) + big_endian(length | 1ULL << 7 * length_bytes, length_bytes);
}

std::string element(std::string_view id, const std::string& content) {
  return opening(id, content.size(), 1) + content;
}

// Of one size, whatever its numbers. The video is track 1.
std::string cue_point(std::int64_t time_ms, std::int64_t position) {
  return element(cue_point_id, element(cue_time_id, big_endian(time_ms, 7)) +
                                   element(positions_id, element(cue_track_id, big_endian(1, 1)) +
                                                             element(cluster_position_id,
                                                                     big_endian(position, 7))));
}

}  // namespace

SeekMap::SeekMap(std::string header, std::int64_t length_us, std::int64_t finest_step_ms)
    : head_(std::move(header)),
      step_ms_(std::max(finest_step_ms, length_us / 1000 / most_cues + 1)),
      cues_(length_us / 1000 / step_ms_ + 1) {
  // Positions count from the segment's content, and libav gives a segment a long length.
  const std::int64_t segment = head_.find(segment_id) + segment_id.size() + long_length_bytes;
  const std::int64_t cue_bytes = cues_ * std::ssize(cue_point(0, 0));
  head_ += opening(cues_id, cue_bytes, long_length_bytes);
  const std::int64_t part_zero = std::ssize(head_) + cue_bytes;
  for (std::int64_t cue = 0; cue < cues_; ++cue) {
    head_ += cue_point(cue * step_ms_, part_zero + (cue + 1) * part_bytes - segment);
  }
}

std::optional<std::int64_t> SeekMap::time_us_at(std::int64_t offset) const {
  const std::int64_t past_head = offset - std::ssize(head_), cue = past_head / part_bytes - 1;
  if (past_head % part_bytes != 0 || cue < 0 || cue >= cues_) return std::nullopt;
  return cue * step_ms_ * 1000;
}

std::int64_t SeekMap::spare_part_after(std::int64_t part) const {
  const std::int64_t first = std::ssize(head_) + (cues_ + 1) * part_bytes;
  // The last part needs room for a whole film.
  return part < first || part > size - 1024 * part_bytes ? first : part + part_bytes;
}

std::string SeekMap::skip(std::int64_t from, std::int64_t to) {
  return opening(void_id, to - from - void_id.size() - long_length_bytes, long_length_bytes);
}

}  // namespace ebbscale::client
