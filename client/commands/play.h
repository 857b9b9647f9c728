// `ebbscale play`: shows videos, doubled as they play.
#pragma once

#include <string>
#include <vector>

#include "client/commands/play/player.h"
#include "client/commands/shared_options.h"
#include "client/commands/stream_options.h"

namespace ebbscale::client {

struct PlayOptions {
  std::vector<std::string> inputs;
  StreamOptions stream{.live = true};
  PlayerChoice player;
};

void run_play(const SharedOptions& shared, const PlayOptions& options);

}  // namespace ebbscale::client
