#include "client/commands/play/mpv.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "client/commands/play/film_server.h"
#include "client/commands/play/mpv_socket.h"
#include "client/commands/play/piped.h"
#include "client/system/installation.h"
#include "client/system/interrupt.h"
#include "client/terminal/messages.h"

namespace ebbscale::client {
namespace {

using namespace std::chrono_literals;

std::vector<std::string> command_line(const std::vector<std::string>& inputs,
                                      const PlayerChoice& choice, int socket) {
  std::vector<std::string> words{choice.program, "--msg-level=all=error"};
  words.insert(words.end(), choice.options.begin(), choice.options.end());
  words.insert(words.end(), {"--script=" + (shipped_files() / "configs/mpv/ebbscale.lua").string(),
                             fmt::format("--input-ipc-client=fd://{}", socket), "--"});
  words.insert(words.end(), inputs.begin(), inputs.end());
  return words;
}

// A proxy could not reach our port, and would learn its secret path.
void keep_loopback_from_proxies() {
  const char* others = std::getenv("no_proxy");
  setenv("no_proxy", others && *others ? fmt::format("{},127.0.0.1", others).c_str() : "127.0.0.1",
         1);
}

// The script writes a name as two hexadecimal digits a byte, since it need not be UTF-8.
std::string from_hex(const std::string& digits) {
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    bytes += static_cast<char>(std::strtol(digits.substr(at, 2).c_str(), nullptr, 16));
  }
  return bytes;
}

// Answers the script. What we refuse may be a playlist or a folder, so mpv tries it too, and the
// refusal counts only when the script says what came of that.
class Conversation {
 public:
  Conversation(const std::vector<std::string>& named, MpvSocket& script, FilmServer& server,
               Upscaling& upscaling)
      : named_(named), script_(script), server_(server), upscaling_(upscaling) {}

  // Answers the next message, if one comes soon. False once mpv has gone.
  bool go_on(std::chrono::milliseconds patience) {
    const std::optional<MpvSocket::Words> words = script_.receive(patience);
    if (!words) return false;
    if (words->size() != 3 || words->front() != "ebbscale") return true;
    heard_ = true;
    const std::string &verb = (*words)[1], &object = (*words)[2];
    if (verb == "open") open(from_hex(object));
    if (verb == "abandon") server_.viewing().abandoned = true;
    if (verb == "speed")
      server_.viewing().speed = std::clamp(std::atof(object.c_str()), 0.01, 100.0);
    if (verb == "refused") refused(object);
    return true;
  }

  bool heard() const { return heard_; }
  bool passed_over() const { return passed_over_; }
  // The first refusal that kept an input that the user named from being played at all.
  const std::string& failure() const { return failure_; }

 private:
  void open(const std::string& input) {
    const int number = server_.add(input);
    is_named_ = std::ranges::count(named_, input) > 0;
    std::atomic<bool>& abandoned = server_.viewing().abandoned;
    abandoned = false;
    // A pipe or a server may be silent for long, and the viewer may leave meanwhile.
    auto opening = std::async(std::launch::async, [&] { return server_.open(number); });
    while (opening.wait_for(50ms) == std::future_status::timeout) {
      if (!go_on(0ms)) abandoned = true;
    }
    try {
      const std::shared_ptr<Film> film = opening.get();
      script_.send({"serve", server_.url(number),
                    film->still()      ? "still"
                    : film->seekable() ? "seekable"
                                       : "live"});
    } catch (const RefusedInput& error) {
      refusal_ = error.what();
      script_.send({"refuse", printable(refusal_)});
    }
  }

  void refused(const std::string& outcome) {
    if (outcome == "alone") throw std::runtime_error(refusal_);
    const bool played = outcome == "played";
    upscaling_.note(
        fmt::format("{}; {}", refusal_, played ? "playing it as it is" : "passing over it"));
    passed_over_ |= !played;
    if (!played && is_named_ && failure_.empty()) failure_ = refusal_;
  }

  const std::vector<std::string>& named_;
  MpvSocket& script_;
  FilmServer& server_;
  Upscaling& upscaling_;
  bool heard_ = false;
  bool is_named_ = false;
  bool passed_over_ = false;
  std::string refusal_;
  std::string failure_;
};

// Absent if this mpv runs no scripts.
std::optional<std::string> play_by_script(const std::vector<std::string>& inputs,
                                          const PlayerChoice& choice, Upscaling& upscaling) {
  keep_loopback_from_proxies();
  FilmServer server(upscaling, /*plain_player=*/false);
  MpvSocket script;
  // mpv takes keys from a terminal too.
  const proto::Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  proto::Descriptor socket = script.take_players_end();
  Player player(command_line(inputs, choice, socket.get()),
                isatty(STDIN_FILENO) ? STDIN_FILENO : nothing.get(), socket.get());
  socket = proto::Descriptor();

  Conversation conversation(inputs, script, server, upscaling);
  for (bool running = true; running && !interrupted();) {
    running = conversation.go_on(50ms);
    if (const std::string broken = server.failure(); !broken.empty()) {
      throw std::runtime_error(broken);
    }
    if (script.has_tried_a_file() && !conversation.heard()) return std::nullopt;
  }
  constexpr int some_not_played = 3;
  const std::string players_failure = player.wait(conversation.passed_over() ? some_not_played : 0);
  if (!conversation.failure().empty()) return conversation.failure();
  if (!players_failure.empty()) throw std::runtime_error(players_failure);
  if (!conversation.heard() && !interrupted()) return std::nullopt;
  return "";
}

}  // namespace

std::string play_in_mpv(const std::vector<std::string>& inputs, const PlayerChoice& choice,
                        Upscaling& upscaling) {
  if (const auto failure = play_by_script(inputs, choice, upscaling)) return *failure;
  upscaling.note("this mpv runs no Lua, so it gets a pipe, and seeks only in what it has read");
  return play_through_pipe(inputs, choice, upscaling);
}

}  // namespace ebbscale::client
