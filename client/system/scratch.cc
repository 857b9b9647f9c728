#include "client/system/scratch.h"

#include <linux/memfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>
#include <utility>

namespace ebbscale::client {

PrivateFolder::PrivateFolder() {
  // A socket's path holds about 100 bytes, which a deep TMPDIR would not leave room for.
  // adb would split the path at a semicolon. Android has no /tmp, and Termux defines its own
  // P_tmpdir.
  for (const char* parent : {static_cast<const char*>(std::getenv("TMPDIR")), P_tmpdir}) {
    if (!parent || parent[0] != '/' || std::strlen(parent) > 70 || std::strchr(parent, ';'))
      continue;
    std::string name = std::filesystem::path(parent) / "ebbscale-XXXXXX";
    if (!mkdtemp(name.data())) continue;
    path_ = name;
    return;
  }
  throw std::system_error(errno, std::generic_category(),
                          "cannot make a folder in TMPDIR or " P_tmpdir);
}

void PrivateFolder::remove() {
  std::error_code ignored;
  std::filesystem::remove_all(std::exchange(path_, {}), ignored);
}

// Android 11 is the first whose C library wraps this call, and Termux builds for Android 7.
MemoryFile::MemoryFile(std::string_view content)
    : file_(static_cast<int>(syscall(SYS_memfd_create, "ebbscale", MFD_CLOEXEC))) {
  if (!file_ || pwrite(fd(), content.data(), content.size(), 0) != std::ssize(content)) {
    throw std::system_error(errno, std::generic_category(), "cannot make a file in memory");
  }
}

std::string MemoryFile::last_line() const {
  std::string text(4096, '\0');
  const off_t from = std::max<off_t>(lseek(fd(), 0, SEEK_END) - std::ssize(text), 0);
  text.resize(std::max<ssize_t>(pread(fd(), text.data(), text.size(), from), 0));
  text.erase(text.find_last_not_of("\r\n") + 1);
  return text.erase(0, text.rfind('\n') + 1);
}

}  // namespace ebbscale::client
