#include "client/rpc/private_daemon.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <system_error>
#include <vector>

namespace ebbscale::client {
namespace {

std::filesystem::path make_private_folder() {
  // A socket's path holds about 100 bytes, which a deep TMPDIR would not leave room for.
  for (const char* parent : {static_cast<const char*>(std::getenv("TMPDIR")), "/tmp"}) {
    if (!parent || parent[0] != '/' || std::strlen(parent) > 70) continue;
    std::string name = std::string(parent) + "/ebbscale-XXXXXX";
    if (mkdtemp(name.data())) return name;
  }
  throw std::system_error(errno, std::generic_category(),
                          "cannot make a folder for the daemon's socket in TMPDIR or /tmp");
}

// Returns -1 if there is no process to spare.
pid_t spawn(std::vector<std::string> words, const proto::Descriptor& log) {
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
  dup2(log.get(), STDERR_FILENO);
  if (getppid() == parent) execv(arguments[0], arguments.data());
  _exit(EXIT_FAILURE);
}

// An OpenCL driver may have written warnings before the line that matters.
std::string last_line(const proto::Descriptor& log) {
  std::string text(4096, '\0');
  const off_t from = std::max<off_t>(lseek(log.get(), 0, SEEK_END) - std::ssize(text), 0);
  text.resize(std::max<ssize_t>(pread(log.get(), text.data(), text.size(), from), 0));
  text.erase(text.find_last_not_of('\n') + 1);
  text.erase(0, text.rfind('\n') + 1);
  constexpr std::string_view prefix = "ebbscaled: ";
  return text.starts_with(prefix) ? text.substr(prefix.size()) : text;
}

}  // namespace

PrivateDaemon::PrivateDaemon(const std::string& model_file)
    : log_(memfd_create("ebbscaled.log", MFD_CLOEXEC)) {
  const std::string program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("ebbscaled");
  if (access(program.c_str(), X_OK) != 0) {
    throw std::runtime_error(fmt::format("cannot run {}: {}; install it there, or give --address",
                                         program, std::strerror(errno)));
  }
  folder_ = make_private_folder();
  std::vector<std::string> words{program, "serve", "--private", "--listen", address().text()};
  if (!model_file.empty()) words.insert(words.end(), {"--model", "custom=" + model_file});
  pid_ = spawn(std::move(words), log_);
  if (pid_ < 0) {
    const int error = errno;
    remove_socket();
    throw std::system_error(error, std::generic_category(), "cannot start " + program);
  }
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
  remove_socket();
}

proto::SocketAddress PrivateDaemon::address() const {
  return proto::SocketAddress("unix:" + (folder_ / "socket").string());
}

void PrivateDaemon::check_running() {
  int status = 0;
  if (waitpid(pid_, &status, WNOHANG) == 0) return;
  pid_ = -1;
  const std::string cause = last_line(log_);
  if (WIFSIGNALED(status)) {
    throw std::runtime_error(fmt::format("the private daemon died as it started: {}{}{}",
                                         strsignal(WTERMSIG(status)), cause.empty() ? "" : ": ",
                                         cause));
  }
  throw std::runtime_error(
      cause.empty() ? "the private daemon did not start; run `ebbscaled serve` to see why" : cause);
}

void PrivateDaemon::remove_socket() {
  std::error_code ignored;
  std::filesystem::remove_all(std::exchange(folder_, {}), ignored);
}

}  // namespace ebbscale::client
