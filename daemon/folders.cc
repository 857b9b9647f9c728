#include "daemon/folders.h"

#include <unistd.h>

#include <cstdlib>
#include <stdexcept>

#include "daemon/rpc/access.h"
#include "kernels/system/platform.h"
#include "thermal/sysfs.h"

namespace ebbscale::daemon {

namespace fs = std::filesystem;

fs::path shipped_files() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "share/ebbscale";
}

fs::path default_state_dir() {
  // On Android only an app may have a home folder, and su keeps its caller's environment.
  if (kernels::on_android() && geteuid() == root_uid) return "/data/adb/ebbscale";
  if (kernels::on_android() && geteuid() == android_shell_uid) return "/data/local/tmp/ebbscale";
  if (const char* state = std::getenv("XDG_STATE_HOME"); state && *state) {
    return fs::path(state) / "ebbscale";
  }
  const char* home = std::getenv("HOME");
  return home ? fs::path(home) / ".local/state/ebbscale" : "/var/lib/ebbscale";
}

fs::path find_phone(const std::string& name_or_path) {
  if (name_or_path.find_first_of("/.") != std::string::npos || fs::is_regular_file(name_or_path)) {
    return name_or_path;
  }
  std::string names;
  for (const fs::path& file : thermal::entries_like(shipped_files() / "configs/phones", "*.toml")) {
    if (file.stem() == name_or_path) return file;
    names += " " + file.stem().string();
  }
  throw std::invalid_argument("there is no phone named " + name_or_path +
                              "; give a file, or one of:" + names);
}

}  // namespace ebbscale::daemon
