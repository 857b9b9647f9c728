// Limits that both ends of the API enforce.
#pragma once

#include <algorithm>
#include <cstdint>

namespace ebbscale::proto {

inline constexpr int max_long_side = 4096;
inline constexpr int max_short_side = 2304;

// The largest frame, as three planes of 16 bits, with room for the fields around it.
inline constexpr int max_request_bytes = max_long_side * max_short_side * 3 * 2 + 1024;
inline constexpr int max_reply_bytes = 4 * max_request_bytes;

// One arriving, one on the device and one leaving. With these unanswered the daemon stops reading,
// so a client that floods or stalls holds no more than this, and a further frame would wait unseen.
inline constexpr int most_frames_in_flight = 3;

inline constexpr double least_live_fps = 0.01;
inline constexpr double most_live_fps = 1000;
inline constexpr int most_skipped_before = 65'535;

// Of v1::History, and so of saved runs.
inline constexpr int history_version = 1;

inline constexpr int most_loop_frames = 16;

constexpr bool loop_duration_allowed(double seconds) { return seconds >= 1 && seconds <= 86'400; }

constexpr bool deadline_allowed(double ms) { return ms >= 0.01 && ms <= 3'600'000; }

constexpr bool frame_size_allowed(std::int64_t width, std::int64_t height) {
  const auto [short_side, long_side] = std::minmax(width, height);
  return short_side >= 1 && short_side <= max_short_side && long_side <= max_long_side;
}

}  // namespace ebbscale::proto
