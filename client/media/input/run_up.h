#pragma once

#include <deque>

#include "client/media/input/demuxer.h"

namespace ebbscale::client {

// How long before its picture a player needs the sound, to have all of the packet that it begins
// in.
inline constexpr std::int64_t sound_run_up_us = 100'000;

// Moves `input` to about `time_us`, and returns the packets that it has read and that are needed
// from that time on: the video's from its last key frame before then, and what still lasts of the
// other tracks'. Nothing is decoded, so it is quick even where the input has no index.
std::deque<Read> run_up(Demuxer& input, std::int64_t time_us);

}  // namespace ebbscale::client
