#include "client/system/installation.h"

namespace ebbscale::client {

namespace fs = std::filesystem;

fs::path daemon_program() {
  return fs::read_symlink("/proc/self/exe").replace_filename("ebbscaled");
}

fs::path shipped_files() { return daemon_program().parent_path().parent_path() / "share/ebbscale"; }

std::string daemon_complaint(const std::string& line) {
  constexpr std::string_view prefix = "ebbscaled: ";
  return line.starts_with(prefix) ? line.substr(prefix.size()) : line;
}

}  // namespace ebbscale::client
