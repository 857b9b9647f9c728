#include "client/system/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>

#include "client/system/interrupt.h"
#include "client/system/scratch.h"

namespace ebbscale::client {
namespace {

// A phone can print without end.
constexpr std::size_t longest_line = 1 << 13;
constexpr std::size_t most_lines = 1 << 10;

// A program in a session of its own, so that Ctrl-C reaches it only through us.
class Child {
 public:
  Child(Invocation invocation, const std::array<int, 3>& streams) {
    std::vector<char*> arguments, environment;
    for (std::string& word : invocation.words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    for (char** setting = environ; *setting; ++setting) environment.push_back(*setting);
    for (std::string& setting : invocation.settings) environment.push_back(setting.data());
    environment.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < 3; ++fd) posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);  // with an empty signal mask
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    const int error = posix_spawnp(&pid_, arguments[0], &actions, &attributes, arguments.data(),
                                   environment.data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
      throw std::system_error(error, std::generic_category(), "cannot run " + invocation.words[0]);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (ended_) return;
    kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  bool ended() { return ended_ = ended_ || waitpid(pid_, &status_, WNOHANG) != 0; }
  int exit_status() const { return ended_ && WIFEXITED(status_) ? WEXITSTATUS(status_) : -1; }

 private:
  pid_t pid_ = -1;
  int status_ = 0;
  bool ended_ = false;
};

class LineReader {
 public:
  LineReader(proto::Descriptor pipe, std::function<void(std::string_view)> take)
      : pipe_(std::move(pipe)), take_(std::move(take)) {}

  // Whether anything came within that time.
  bool read_some(int wait_ms) {
    pollfd request{.fd = pipe_.get(), .events = POLLIN};
    if (poll(&request, 1, pipe_ ? wait_ms : 1) <= 0) return false;
    std::array<char, 4096> buffer;
    const ssize_t size = read(pipe_.get(), buffer.data(), buffer.size());
    if (size <= 0) pipe_ = proto::Descriptor();
    for (const char c : std::string_view(buffer.data(), std::max<ssize_t>(size, 0))) {
      if (c != '\n' && c != '\r') line_ += c;
      if (c == '\n' || line_.size() == longest_line) end_line();
    }
    return size > 0;
  }

  void end_line() {
    if (!line_.empty()) take_(std::exchange(line_, {}));
  }

 private:
  proto::Descriptor pipe_;
  std::function<void(std::string_view)> take_;
  std::string line_;
};

}  // namespace

Outcome run_program(const Invocation& invocation) {
  const MemoryFile input(invocation.input);
  const MemoryFile errors;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  }
  Outcome outcome;
  LineReader reader(proto::Descriptor(ends.front()), [&](std::string_view line) {
    if (invocation.take_line) return invocation.take_line(line);
    if (outcome.output.size() < most_lines) outcome.output.emplace_back(line);
  });
  proto::Descriptor writer(ends.back());
  Child child(invocation, {input.fd(), writer.get(), errors.fd()});
  writer = proto::Descriptor();

  const auto deadline = std::chrono::steady_clock::now() + invocation.patience;
  while (reader.read_some(20) || !child.ended()) {
    if (invocation.interruptible) check_interrupt();
    outcome.timed_out = std::chrono::steady_clock::now() > deadline;
    if (outcome.timed_out) return outcome;
  }
  while (reader.read_some(0)) continue;
  reader.end_line();
  outcome.status = child.exit_status();
  outcome.complaint = errors.last_line();
  if (outcome.complaint.empty() && !outcome.output.empty())
    outcome.complaint = outcome.output.back();
  return outcome;
}

}  // namespace ebbscale::client
