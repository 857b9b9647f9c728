// Lets a player seek in a Matroska file that is made only as it is read.
//
// Raw frames and sound take no fixed number of bytes a second, so an offset cannot be worked out
// from a time. Instead the file claims a vast size, and is laid out as
//
//   header | cues | part 0 | part 1 | ... | part N | spare parts
//
// Each part is given the same room, and holds the film from its cue's time to the end, and then a
// Void element that reaches the end of the file. So the offset that a player asks for names a
// time, and all it reads after that is in order. Part 0, which has no cue, begins wherever the
// viewer asked to begin.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace ebbscale::client {

class SeekMap {
 public:
  static constexpr std::int64_t size = std::int64_t{1} << 55;

  // `header` is all that libav writes before its first cluster. A long film has cues further apart.
  SeekMap(std::string header, std::int64_t length_us, std::int64_t finest_step_ms);

  // The bytes before part 0.
  const std::string& head() const { return head_; }
  // The time at which the part at that offset begins. Absent unless a cue points there.
  std::optional<std::int64_t> time_us_at(std::int64_t offset) const;
  // The offset of a part that has no cue, and is higher unless they have run out.
  std::int64_t spare_part_after(std::int64_t part) const;
  // The beginning of a Void between two offsets. The rest of it is zeros.
  static std::string skip(std::int64_t from, std::int64_t to);

 private:
  std::string head_;
  std::int64_t step_ms_;
  std::int64_t cues_;
};

}  // namespace ebbscale::client
