#include "client/commands/play/player.h"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <system_error>
#include <thread>

#include "client/system/interrupt.h"
#include "client/system/termux.h"

namespace ebbscale::client {

bool PlayerChoice::is(const std::string& name) const {
  return std::filesystem::path(program).stem() == name;
}

PlayerChoice find_player(PlayerChoice choice) {
  if (!choice.program.empty()) return choice;
  choice.program = in_termux() ? "mpv-android" : can_run("mpv") ? "mpv" : "ffplay";
  if (choice.is("ffplay") && !can_run("ffplay")) {
    throw std::runtime_error(
        "cannot find mpv or ffplay to play it in; install one, or name another with --player");
  }
  return choice;
}

std::string title_of(const std::string& input) {
  return input == "-" ? "stdin" : std::filesystem::path(input).filename().string();
}

Player::Player(std::vector<std::string> words, int input, int inherited) : name_(words.front()) {
  try {
    child_.emplace(ChildOptions{.words = std::move(words),
                                .streams = {input, STDERR_FILENO, STDERR_FILENO},
                                .inherited = inherited});
  } catch (const std::system_error& error) {
    throw std::runtime_error(
        fmt::format("cannot run the player '{}': {}; give --player a program alone, and its "
                    "options with --player-option",
                    name_, error.code().message()));
  }
  status_ = std::async(std::launch::async, [this] { return supervise(); });
}

// Returns its wait status, or zero after Ctrl-C.
int Player::supervise() {
  while (!child_->ended() && !unwanted_ && !interrupted()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  child_->stop(std::chrono::seconds(2));
  return interrupted() ? 0 : child_->wait_status();
}

std::string Player::wait(int excused) {
  const int status = status_.get();
  if (WIFEXITED(status) && (WEXITSTATUS(status) == 0 || WEXITSTATUS(status) == excused)) return "";
  const std::string how = WIFSIGNALED(status)
                              ? fmt::format("was killed: {}", strsignal(WTERMSIG(status)))
                              : fmt::format("failed with status {}", WEXITSTATUS(status));
  return fmt::format("{} {}; check that it plays a file by itself, or name another with --player",
                     name_, how);
}

}  // namespace ebbscale::client
