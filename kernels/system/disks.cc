#include "kernels/system/disks.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

namespace ebbscale::kernels {
namespace {

namespace fs = std::filesystem;

// Not zero, since a compiler deletes the files that it could not finish.
constexpr std::uint64_t least_free_bytes = 4 << 20;

fs::path from_environment(const char* name, const fs::path& otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

fs::path nearest_existing(const fs::path& wanted) {
  std::error_code unreadable;
  fs::path folder = fs::absolute(wanted, unreadable);
  while (!exists(folder, unreadable) && folder.has_relative_path()) folder = folder.parent_path();
  return folder;
}

// Android's read-only partitions have no free blocks, and nothing is written to them.
bool is_full(const char* folder) {
  struct statvfs disk {};
  if (statvfs(folder, &disk) != 0 || (disk.f_flag & ST_RDONLY) != 0) return false;
  const std::uint64_t free_blocks = geteuid() == 0 ? disk.f_bfree : disk.f_bavail;
  return (disk.f_blocks > 0 && free_blocks * disk.f_frsize < least_free_bytes) ||
         (disk.f_files > 0 && disk.f_ffree == 0);
}

}  // namespace

Disks::Disks(const fs::path& state_dir) {
  const fs::path caches =
      from_environment("XDG_CACHE_HOME", from_environment("HOME", "/") / ".cache");
  for (const fs::path& wanted : {from_environment("POCL_CACHE_DIR", caches), state_dir,
                                 from_environment("TMPDIR", "/tmp")}) {
    const std::string folder = nearest_existing(wanted);
    disks_.push_back(
        {folder, "the disk that holds " + folder + " is full; free some space and start again"});
  }
}

const std::string* Disks::complaint() const {
  for (const Disk& disk : disks_) {
    if (is_full(disk.folder.c_str())) return &disk.complaint;
  }
  return nullptr;
}

std::string Disks::folders() const {
  std::string list;
  for (const Disk& disk : disks_) {
    if (!list.empty()) list += &disk == &disks_.back() ? " or " : ", ";
    list += disk.folder;
  }
  return list;
}

}  // namespace ebbscale::kernels
