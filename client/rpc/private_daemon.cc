#include "client/rpc/private_daemon.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <system_error>
#include <vector>

#include "client/system/installation.h"

namespace ebbscale::client {
namespace {

// Returns -1 if there is no process to spare.
pid_t spawn(std::vector<std::string> words, const MemoryFile& log) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child != 0) return child;

  // In a session of its own it misses the terminal's Ctrl-C, and serves the frames in flight.
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  dup2(nothing, STDIN_FILENO);
  dup2(nothing, STDOUT_FILENO);
  dup2(log.fd(), STDERR_FILENO);
  if (getppid() == parent) execv(arguments[0], arguments.data());
  _exit(EXIT_FAILURE);
}

}  // namespace

PrivateDaemon::PrivateDaemon(const std::string& model_file) {
  const std::string program = daemon_program();
  if (access(program.c_str(), X_OK) != 0) {
    throw std::runtime_error(fmt::format("cannot run {}: {}; install it there, or give --address",
                                         program, std::strerror(errno)));
  }
  std::vector<std::string> words{program, "serve", "--private", "--listen", address().text()};
  if (!model_file.empty()) words.insert(words.end(), {"--model", "custom=" + model_file});
  pid_ = spawn(std::move(words), log_);
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start " + program);
}

PrivateDaemon::~PrivateDaemon() {
  if (pid_ > 0) {
    // It holds no clocks and no files of the user's, and may be deep in a kernel compiler.
    kill(pid_, SIGTERM);
    constexpr int patience_ms = 3000;
    for (int waited_ms = 0; waitpid(pid_, nullptr, WNOHANG) == 0; ++waited_ms) {
      if (waited_ms == patience_ms) kill(pid_, SIGKILL);
      usleep(1000);
    }
  }
}

proto::SocketAddress PrivateDaemon::address() const {
  return proto::SocketAddress("unix:" + (folder_.path() / "socket").string());
}

void PrivateDaemon::check_running() {
  int status = 0;
  if (waitpid(pid_, &status, WNOHANG) == 0) return;
  pid_ = -1;
  const std::string cause = daemon_complaint(log_.last_line());
  if (WIFSIGNALED(status)) {
    throw std::runtime_error(fmt::format("the private daemon died as it started: {}{}{}",
                                         strsignal(WTERMSIG(status)), cause.empty() ? "" : ": ",
                                         cause));
  }
  throw std::runtime_error(
      cause.empty() ? "the private daemon did not start; run `ebbscaled serve` to see why" : cause);
}

}  // namespace ebbscale::client
