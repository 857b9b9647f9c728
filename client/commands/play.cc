#include "client/commands/play.h"

#include <algorithm>
#include <filesystem>

#include "client/commands/play/mpv.h"
#include "client/commands/play/mpv_android.h"
#include "client/commands/play/piped.h"
#include "client/system/interrupt.h"
#include "client/terminal/messages.h"

namespace ebbscale::client {
namespace {

// A mistyped name is better heard of now than an hour into the evening.
void check_inputs(const std::vector<std::string>& inputs) {
  if (std::ranges::count(inputs, "-") > 1) {
    throw std::invalid_argument("stdin can be played only once; give - once");
  }
  for (const std::string& input : inputs) {
    std::error_code error;
    if (input != "-" && !is_url(input) && !exists(std::filesystem::status(input, error))) {
      throw std::runtime_error("cannot read '" + input + "': " + error.message());
    }
  }
}

}  // namespace

void run_play(const SharedOptions& shared, const PlayOptions& options) {
  catch_interrupts();
  Upscaling upscaling(options.stream, shared.daemon);
  check_inputs(options.inputs);
  const PlayerChoice player = find_player(options.player);
  const auto play = player.is("mpv")           ? play_in_mpv
                    : player.is("mpv-android") ? play_in_mpv_android
                                               : play_through_pipe;
  std::string failure;
  try {
    failure = play(options.inputs, player, upscaling);
  } catch (const std::runtime_error&) {
    if (!interrupted()) throw;
  }

  const std::string what = options.inputs.size() > 1 ? count_text(options.inputs.size(), "input")
                                                     : input_name(options.inputs.front());
  upscaling.say_summary("played " + what + " in " + player.program);
  if (shared.json) {
    Json result{{"player", player.program}};
    result.update(upscaling.summary());
    print_json(result);
  }
  if (failure.empty()) failure = upscaling.damage();
  if (!failure.empty()) throw std::runtime_error(failure);
}

}  // namespace ebbscale::client
