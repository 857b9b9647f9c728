#include "kernels/system/crash_note.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <string_view>
#include <tuple>

#include "kernels/system/stamped_file.h"

namespace ebbscale::kernels {
namespace {

std::atomic<const CrashNote*> armed = nullptr;
std::array<struct sigaction, NSIG> earlier_actions;

void write_text(int file, std::string_view text) {
  std::ignore = write(file, text.data(), text.size());
}

}  // namespace

// Notes of the first format are empty files. They may stand for a full disk, and are not read.
CrashNote::CrashNote(const std::filesystem::path& state_dir, const std::string& stamp,
                     const std::string& trial)
    : disks_(state_dir) {
  const std::string subject = fmt::format("crash 2 {} {} {}", EBBSCALE_VERSION, stamp, trial);
  const auto file = state_dir / "crashed" / digest(subject);
  path_ = file;
  if (read_stamped(file, subject)) {
    throw std::runtime_error(
        fmt::format("the driver crashed on {} before; delete {} to try again", trial, path_));
  }
  text_ = stamped(subject, trial + '\n');
  [[maybe_unused]] static const bool installed = install_handlers();
  std::error_code read_only;
  create_directories(file.parent_path(), read_only);
  armed = this;
}

CrashNote::~CrashNote() { armed = nullptr; }

// They stay for good, since a compiler may since have put handlers of its own in front.
bool CrashNote::install_handlers() {
  struct sigaction action {};
  action.sa_handler = on_crash;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGABRT, SIGBUS, SIGILL, SIGFPE, SIGTRAP}) {
    sigaction(signal, &action, &earlier_actions[signal]);
  }
  return std::atexit(on_exit) == 0;
}

// The signal goes on to whoever had it before, such as Android's crash reporter.
void CrashNote::on_crash(int signal) {
  if (const CrashNote* note = armed.exchange(nullptr)) note->leave();
  sigaction(signal, &earlier_actions[signal], nullptr);
  raise(signal);
}

void CrashNote::leave() const {
  write_text(STDERR_FILENO, "ebbscaled: ");
  if (const std::string* full = disks_.complaint()) {
    write_text(STDERR_FILENO, *full);
  } else {
    const int file = open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    write_text(file, text_);
    close(file);
    write_text(STDERR_FILENO,
               "the OpenCL driver crashed on these kernels; start again to use others");
  }
  write_text(STDERR_FILENO, "\n");
}

// LLVM calls exit() when it cannot write a file.
void CrashNote::on_exit() {
  const CrashNote* note = armed.exchange(nullptr);
  if (note == nullptr) return;
  const std::string* full = note->disks_.complaint();
  spdlog::error("the OpenCL driver quit while it built kernels: {}",
                full ? *full
                     : fmt::format("see whether the disk that holds {} is full, or over a quota; "
                                   "if not, try --kernels plain",
                                   note->disks_.folders()));
  spdlog::default_logger()->flush();
  std::_Exit(1);
}

}  // namespace ebbscale::kernels
