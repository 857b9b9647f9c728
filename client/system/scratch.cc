#include "client/system/scratch.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <system_error>

namespace ebbscale::client {

PrivateFolder::PrivateFolder() {
  // A socket's path holds about 100 bytes, which a deep TMPDIR would not leave room for.
  // adb would split the path at a semicolon.
  for (const char* parent : {static_cast<const char*>(std::getenv("TMPDIR")), "/tmp"}) {
    if (!parent || parent[0] != '/' || std::strlen(parent) > 70 || std::strchr(parent, ';'))
      continue;
    std::string name = std::string(parent) + "/ebbscale-XXXXXX";
    if (!mkdtemp(name.data())) continue;
    path_ = name;
    return;
  }
  throw std::system_error(errno, std::generic_category(), "cannot make a folder in TMPDIR or /tmp");
}

void PrivateFolder::remove() {
  std::error_code ignored;
  std::filesystem::remove_all(std::exchange(path_, {}), ignored);
}

MemoryFile::MemoryFile(std::string_view content) : file_(memfd_create("ebbscale", MFD_CLOEXEC)) {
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
