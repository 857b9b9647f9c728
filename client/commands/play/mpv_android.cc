#include "client/commands/play/mpv_android.h"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>
#include <thread>

#include "client/commands/play/film_server.h"
#include "client/system/interrupt.h"
#include "client/system/process.h"

namespace ebbscale::client {
namespace {

using namespace std::chrono_literals;

void send_intent(const std::string& url, const std::vector<std::string>& extras) {
  if (!can_run("am")) {
    throw std::runtime_error("cannot find `am` to open mpv-android; run `pkg install termux-am`");
  }
  Invocation am{.words = {"am", "start", "-a", "android.intent.action.VIEW", "-d", url, "-n",
                          "is.xyz.mpv/.MPVActivity"}};
  am.words.insert(am.words.end(), extras.begin(), extras.end());
  const Outcome outcome = run_program(am);
  // It ends with status 0 even if there is no such app.
  if (!outcome.ok() || outcome.complaint.starts_with("Error")) {
    throw std::runtime_error(fmt::format(
        "cannot open mpv-android ({}); install that app, or name another player with --player",
        outcome.timed_out ? "`am` does not end" : outcome.complaint));
  }
}

// The app is no child of ours, so its connections are the only sign of it. It reads a few seconds
// ahead, and may be paused there.
void await_viewer(const FilmServer& server) {
  using std::chrono::steady_clock;
  for (auto seen = steady_clock::now(); !interrupted(); std::this_thread::sleep_for(50ms)) {
    if (server.in_use()) seen = steady_clock::now();
    if (steady_clock::now() - seen < (server.asked() ? 10s : 30s)) continue;
    if (server.asked()) return;
    throw std::runtime_error(
        "mpv-android did not ask for the video; keep Termux on the screen until it opens");
  }
}

}  // namespace

std::string play_in_mpv_android(const std::vector<std::string>& inputs, const PlayerChoice& choice,
                                Upscaling& upscaling) {
  FilmServer server(upscaling, /*plain_player=*/true);
  for (const std::string& input : inputs) server.add(input);
  const bool seekable = server.open(0)->seekable(), several = inputs.size() > 1;

  std::vector<std::string> extras;
  if (!several) extras = {"--es", "title", title_of(inputs.front())};
  if (const std::int64_t start_ms = upscaling.source_options().start_us / 1000;
      seekable && start_ms > 0) {
    extras.insert(extras.end(), {"--ei", "position", std::to_string(start_ms)});
  }
  extras.insert(extras.end(), choice.options.begin(), choice.options.end());
  send_intent(several ? server.playlist_url() : server.url(0), extras);
  await_viewer(server);
  return server.failure();
}

}  // namespace ebbscale::client
