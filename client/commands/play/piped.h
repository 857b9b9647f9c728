#pragma once

#include "client/commands/play/player.h"
#include "client/commands/upscaling.h"

namespace ebbscale::client {

// Writes each input to the stdin of a player of its own, until the viewer closes one. Returns what
// went wrong once something had been played, and throws if nothing had.
std::string play_through_pipe(const std::vector<std::string>& inputs, const PlayerChoice& choice,
                              Upscaling& upscaling);

}  // namespace ebbscale::client
