#include "client/system/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <system_error>
#include <thread>

namespace ebbscale::client {
namespace {

// Where the program may be. execvp would search too, but hands a file of no known format to sh.
std::vector<std::string> places_of(const std::string& program) {
  if (program.empty() || program.find('/') != program.npos) return {program};
  const char* setting = std::getenv("PATH");
  const std::string path = setting ? setting : "/bin:/usr/bin";
  std::vector<std::string> places;
  for (std::size_t from = 0; from <= path.size();) {
    const std::size_t to = std::min(path.find(':', from), path.size());
    places.push_back(path.substr(from, to - from) + (to == from ? "" : "/") + program);
    from = to + 1;
  }
  return places;
}

// exec's arguments. They are made before fork, since another thread may hold the allocator's lock.
class Program {
 public:
  explicit Program(ChildOptions& options) : places_(places_of(options.words.front())) {
    for (std::string& word : options.words) arguments_.push_back(word.data());
    arguments_.push_back(nullptr);
    for (char** setting = environ; *setting; ++setting) environment_.push_back(*setting);
    for (std::string& setting : options.settings) environment_.push_back(setting.data());
    environment_.push_back(nullptr);
  }

  // Returns an errno value, if it returns.
  int execute() const {
    int error = 0;
    for (const std::string& place : places_) {
      execve(place.c_str(), arguments_.data(), environment_.data());
      if (errno != ENOENT && errno != ENOTDIR && errno != EACCES) return errno;
      if (error != EACCES) error = errno;
    }
    return error;
  }

 private:
  std::vector<std::string> places_;
  std::vector<char*> arguments_;
  std::vector<char*> environment_;
};

// For the child, between fork and exec.
void set_up(const ChildOptions& options, pid_t parent) {
  if (options.own_session) setsid();
  if (options.dies_with_parent) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent) _exit(EXIT_FAILURE);
  }
  for (int stream = 0; const int fd : options.streams) {
    dup2(fd, stream);
    fcntl(stream++, F_SETFD, 0);  // dup2 leaves close-on-exec set if the two are the same
  }
  if (options.inherited >= 0) fcntl(options.inherited, F_SETFD, 0);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace

bool can_run(const std::string& program) {
  return std::ranges::any_of(places_of(program), [](const std::string& place) {
    return access(place.c_str(), X_OK) == 0;
  });
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  }
  reader = proto::Descriptor(ends[0]);
  writer = proto::Descriptor(ends[1]);
}

// posix_spawn would be shorter, but cannot ask for a signal at the parent's death.
Child::Child(ChildOptions options) : own_session_(options.own_session) {
  const std::string failure = "cannot run " + options.words.front();
  const Program program(options);
  Pipe verdict;  // exec closes it; a failure to exec writes errno to it
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), failure);
  if (pid_ == 0) {
    set_up(options, parent);
    const int error = program.execute();
    [[maybe_unused]] const ssize_t told = write(verdict.writer.get(), &error, sizeof error);
    _exit(EXIT_FAILURE);
  }
  verdict.writer = proto::Descriptor();
  int error = 0;
  if (TEMP_FAILURE_RETRY(read(verdict.reader.get(), &error, sizeof error)) <= 0) return;
  kill();
  throw std::system_error(error, std::generic_category(), failure);
}

bool Child::ended() { return ended_ = ended_ || waitpid(pid_, &wait_status_, WNOHANG) != 0; }

void Child::stop(std::chrono::seconds patience) {
  if (ended()) return;
  ::kill(pid_, SIGTERM);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!ended() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  kill();
}

void Child::kill() {
  if (ended_) return;
  ::kill(own_session_ ? -pid_ : pid_, SIGKILL);
  waitpid(pid_, &wait_status_, 0);
  ended_ = true;
}

}  // namespace ebbscale::client
