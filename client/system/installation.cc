#include "client/system/installation.h"

#include <fmt/format.h>

#include <cstdlib>
#include <stdexcept>

namespace ebbscale::client {
namespace {

namespace fs = std::filesystem;

// Where Android forbids an app to execute its own files, Termux has the system's linker load them.
fs::path this_program() {
  const fs::path running = fs::read_symlink("/proc/self/exe");
  const char* loaded = std::getenv("TERMUX_EXEC__PROC_SELF_EXE");
  return loaded && running.filename() == "linker64" ? fs::canonical(loaded) : running;
}

}  // namespace

fs::path daemon_program() { return this_program().replace_filename("ebbscaled"); }

void require_daemon_program(std::string_view job, std::string_view otherwise) {
  if (fs::exists(daemon_program())) return;
  throw std::runtime_error(
      fmt::format("this client has no ebbscaled beside it to {}; {}", job, otherwise));
}

fs::path shipped_files() { return this_program().parent_path().parent_path() / "share/ebbscale"; }

std::string daemon_complaint(const std::string& line) {
  constexpr std::string_view prefix = "ebbscaled: ";
  return line.starts_with(prefix) ? line.substr(prefix.size()) : line;
}

}  // namespace ebbscale::client
