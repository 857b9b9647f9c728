#include "client/media/output/player.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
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

// Returns an errno value, or zero.
int spawn(std::vector<std::string> words, const proto::Descriptor& input, pid_t& process) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);  // ours is for --json
  const int error =
      posix_spawnp(&process, arguments[0], &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

}  // namespace

Player::Player(const PlayerChoice& choice) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe to the player");
  }
  const proto::Descriptor its_end(ends[0]);
  input_ = proto::Descriptor(ends[1]);

  pid_t process = 0;
  const auto start = [&](const std::string& program) {
    name_ = program;
    return spawn(command_line(program, choice), its_end, process);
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
  status_ = std::async(std::launch::async, [this, process] { return supervise(process); });
}

Player::~Player() { unwanted_ = true; }

// Returns its wait status, or zero after Ctrl-C.
int Player::supervise(pid_t process) {
  constexpr std::chrono::milliseconds step{20};
  constexpr std::chrono::seconds patience{2};
  std::chrono::milliseconds closing{0};
  int status = 0;
  while (waitpid(process, &status, WNOHANG) == 0) {
    if (unwanted_ || interrupted()) {
      if (closing.count() == 0) kill(process, SIGTERM);
      if ((closing += step) > patience) kill(process, SIGKILL);
    }
    std::this_thread::sleep_for(step);
  }
  return interrupted() ? 0 : status;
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
