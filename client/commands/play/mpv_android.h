#pragma once

#include "client/commands/play/player.h"
#include "client/commands/upscaling.h"

namespace ebbscale::client {

// Opens the app on one URL, and serves it until the app has let go of it for a while. Returns and
// throws as play_through_pipe() does.
std::string play_in_mpv_android(const std::vector<std::string>& inputs, const PlayerChoice& choice,
                                Upscaling& upscaling);

}  // namespace ebbscale::client
