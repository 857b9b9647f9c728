#include "client/commands/play/mpv.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "client/commands/play/film_server.h"
#include "client/commands/play/mpv_socket.h"
#include "client/system/installation.h"
#include "client/system/interrupt.h"
#include "client/terminal/messages.h"

namespace ebbscale::client {
namespace {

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
  Conversation(MpvSocket& script, FilmServer& server, Upscaling& upscaling)
      : script_(script), server_(server), upscaling_(upscaling) {}

  void hear(const MpvSocket::Words& words) {
    if (words.size() != 3 || words[0] != "ebbscale") return;
    const std::string &verb = words[1], &object = words[2];
    if (verb == "open") open(from_hex(object));
    if (verb == "speed") server_.set_speed(std::clamp(std::atof(object.c_str()), 0.01, 100.0));
    if (verb == "refused") refused(object);
  }

  // The first refusal that kept an input from being played at all.
  const std::string& failure() const { return failure_; }

 private:
  void open(const std::string& input) {
    const int number = server_.add(input);
    try {
      const std::shared_ptr<Film> film = server_.open(number);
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
    upscaling_.note(fmt::format("{}; {}", refusal_,
                                outcome == "played" ? "playing it as it is" : "passing over it"));
    if (outcome != "played" && failure_.empty()) failure_ = refusal_;
  }

  MpvSocket& script_;
  FilmServer& server_;
  Upscaling& upscaling_;
  std::string refusal_;
  std::string failure_;
};

}  // namespace

std::string play_in_mpv(const std::vector<std::string>& inputs, const PlayerChoice& choice,
                        Upscaling& upscaling) {
  keep_loopback_from_proxies();
  FilmServer server(upscaling, /*plain_player=*/false);
  MpvSocket script;
  // mpv takes keys from a terminal too.
  const proto::Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  proto::Descriptor socket = script.take_players_end();
  Player player(command_line(inputs, choice, socket.get()),
                isatty(STDIN_FILENO) ? STDIN_FILENO : nothing.get(), socket.get());
  socket = proto::Descriptor();

  Conversation conversation(script, server, upscaling);
  while (!interrupted()) {
    const std::optional<MpvSocket::Words> words = script.receive();
    if (const std::string broken = server.failure(); !broken.empty()) {
      throw std::runtime_error(broken);
    }
    if (!words) break;
    conversation.hear(*words);
  }
  const std::string players_failure = player.wait();
  if (!conversation.failure().empty()) return conversation.failure();
  if (!players_failure.empty()) throw std::runtime_error(players_failure);
  return "";
}

}  // namespace ebbscale::client
