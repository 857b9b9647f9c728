#pragma once

#include "client/commands/play/player.h"
#include "client/commands/upscaling.h"

namespace ebbscale::client {

// Hands mpv the inputs as they are. For each file that it comes to, configs/mpv/ebbscale.lua asks
// for a URL to open in its place. Returns and throws as play_through_pipe() does,
// which it falls back on if mpv runs no scripts.
std::string play_in_mpv(const std::vector<std::string>& inputs, const PlayerChoice& choice,
                        Upscaling& upscaling);

}  // namespace ebbscale::client
