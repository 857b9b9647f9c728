#include "daemon/folders.h"

#include <cstdlib>

namespace ebbscale::daemon {

namespace fs = std::filesystem;

fs::path shipped_files() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "share/ebbscale";
}

fs::path default_state_dir() {
  if (const char* state = std::getenv("XDG_STATE_HOME"); state && *state) {
    return fs::path(state) / "ebbscale";
  }
  const char* home = std::getenv("HOME");
  return home ? fs::path(home) / ".local/state/ebbscale" : "/var/lib/ebbscale";
}

}  // namespace ebbscale::daemon
