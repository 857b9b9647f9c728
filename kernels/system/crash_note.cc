#include "kernels/system/crash_note.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <string_view>
#include <tuple>

namespace ebbscale::kernels {
namespace {

std::atomic<const char*> armed_path = nullptr;
std::array<struct sigaction, NSIG> earlier_actions;

void leave_note() {
  const char* path = armed_path.exchange(nullptr);
  if (path == nullptr) return;
  close(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644));
  constexpr std::string_view message =
      "ebbscaled: the OpenCL driver crashed on these kernels; start again to use others\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
}

// The signal goes on to whoever had it before, such as Android's crash reporter.
void on_crash(int signal) {
  leave_note();
  sigaction(signal, &earlier_actions[signal], nullptr);
  raise(signal);
}

// They stay for good, since a compiler may since have put handlers of its own in front.
bool install_handlers() {
  struct sigaction action {};
  action.sa_handler = on_crash;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGABRT, SIGBUS, SIGILL, SIGFPE, SIGTRAP}) {
    sigaction(signal, &action, &earlier_actions[signal]);
  }
  return std::atexit(leave_note) == 0;  // LLVM's fatal errors call exit()
}

}  // namespace

CrashNote::CrashNote(const std::filesystem::path& file) : path_(file) {
  [[maybe_unused]] static const bool installed = install_handlers();
  std::error_code read_only;
  create_directories(file.parent_path(), read_only);
  armed_path = path_.c_str();
}

CrashNote::~CrashNote() { armed_path = nullptr; }

}  // namespace ebbscale::kernels
