// `ebbscale play`: shows a video, doubled as it plays.
#pragma once

#include <string>
#include <vector>

#include "client/commands/shared_options.h"
#include "client/commands/stream_options.h"

namespace ebbscale::client {

struct PlayOptions {
  StreamOptions stream{.live = true};
  std::string player;  // empty for mpv, or else ffplay
  std::vector<std::string> player_options;
};

void run_play(const SharedOptions& shared, const PlayOptions& options);

}  // namespace ebbscale::client
