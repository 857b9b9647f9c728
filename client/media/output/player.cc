#include "client/media/output/player.h"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <system_error>
#include <thread>

#include "client/system/interrupt.h"

namespace ebbscale::client {
namespace {

std::vector<std::string> command_line(const std::string& program, const PlayerChoice& choice) {
  const std::string kind = std::filesystem::path(program).stem();
  std::vector<std::string> words{program};
  if (kind == "mpv") {
    // Frames come just in time, so a little is buffered first to ride out the uneven ones.
    words.insert(words.end(), {"--msg-level=all=error", "--input-terminal=no", "--vid=1",
                               "--cache=yes", "--cache-pause-initial=yes", "--cache-pause-wait=0.3",
                               "--force-media-title=" + choice.title});
    if (choice.still) words.emplace_back("--keep-open=yes");
  } else if (kind == "ffplay") {
    words.insert(words.end(), {"-loglevel", "error", "-vst", "0", "-window_title", choice.title});
    if (!choice.still) words.emplace_back("-autoexit");
  }
  words.insert(words.end(), choice.options.begin(), choice.options.end());
  words.emplace_back("-");
  return words;
}

}  // namespace

Player::Player(const PlayerChoice& choice) {
  Pipe pipe;
  input_ = std::move(pipe.writer);

  // Returns an errno value, or zero.
  const auto start = [&](const std::string& program) {
    name_ = program;
    try {
      // Our stdout is for --json.
      child_.emplace(ChildOptions{.words = command_line(program, choice),
                                  .streams = {pipe.reader.get(), STDERR_FILENO, STDERR_FILENO}});
      return 0;
    } catch (const std::system_error& error) {
      return error.code().value();
    }
  };
  const int error = start(choice.program.empty() ? "mpv" : choice.program);
  if (error != 0 && choice.program.empty()) {
    if (start("ffplay") != 0) {
      throw std::runtime_error(
          "cannot find mpv or ffplay to play it in; install one, or name another with --player");
    }
  } else if (error != 0) {
    throw std::runtime_error(
        fmt::format("cannot run the player '{}': {}; give --player a program alone, and its "
                    "options with --player-option",
                    name_, std::strerror(error)));
  }
  status_ = std::async(std::launch::async, [this] { return supervise(); });
}

Player::~Player() { unwanted_ = true; }

// Returns its wait status, or zero after Ctrl-C.
int Player::supervise() {
  while (!child_->ended() && !unwanted_ && !interrupted()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  child_->stop(std::chrono::seconds(2));
  return interrupted() ? 0 : child_->wait_status();
}

void Player::finish() {
  input_ = proto::Descriptor();
  const int status = status_.get();
  if (status == 0) return;
  const std::string how = WIFSIGNALED(status)
                              ? fmt::format("was killed: {}", strsignal(WTERMSIG(status)))
                              : fmt::format("failed with status {}", WEXITSTATUS(status));
  throw std::runtime_error(fmt::format(
      "{} {}; check that it plays a file by itself, or name another with --player", name_, how));
}

}  // namespace ebbscale::client
