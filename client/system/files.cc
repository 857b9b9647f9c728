#include "client/system/files.h"

#include <fmt/core.h>

#include <cstring>
#include <fstream>
#include <sstream>

namespace ebbscale::client {

namespace fs = std::filesystem;

fs::path daemon_program() {
  return fs::read_symlink("/proc/self/exe").replace_filename("ebbscaled");
}

std::string read_file(const fs::path& file, const std::string& what) {
  const std::ifstream stream(file, std::ios::binary);
  if (!stream || fs::is_directory(file)) {
    throw std::invalid_argument(fmt::format("cannot read {} '{}': {}", what, file.string(),
                                            std::strerror(stream ? EISDIR : errno)));
  }
  return (std::ostringstream() << stream.rdbuf()).str();
}

fs::path shipped_files() { return daemon_program().parent_path().parent_path() / "share/ebbscale"; }

}  // namespace ebbscale::client
