#include "client/commands/play.h"

#include <filesystem>

#include "client/commands/upscaling.h"
#include "client/media/output/player.h"
#include "client/system/interrupt.h"

namespace ebbscale::client {

void run_play(const SharedOptions& shared, const PlayOptions& options) {
  catch_interrupts();
  Upscaling upscaling(options.stream, /*in_step=*/true);
  Source& source = upscaling.source();
  const std::string& input = options.stream.input;
  Player player({.program = options.player,
                 .options = options.player_options,
                 .title = input == "-" ? "stdin" : std::filesystem::path(input).filename().string(),
                 .still = source.input().picture() && source.single_frame()});
  OutputFile pipe(player.input(), player.name());
  Sink sink(source, "stream.mkv", pipe, {.codec = "rawvideo"});
  try {
    upscaling.begin(shared.daemon, sink);
    upscaling.stream_to(sink);
  } catch (const OutputClosed&) {
    // The viewer has seen enough, unless the player's exit status says otherwise.
  } catch (const std::runtime_error&) {
    if (!interrupted()) throw;
  }
  player.finish();

  upscaling.say_summary("played " + source.input().name() + " in " + player.name(), sink);
  if (shared.json) {
    Json result{{"player", player.name()}};
    result.update(upscaling.summary(sink));
    print_json(result);
  }
  if (!source.damage().empty()) throw std::runtime_error(source.damage());
}

}  // namespace ebbscale::client
