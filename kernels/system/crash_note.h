// Phones' OpenCL compilers can kill the process that calls them. While a CrashNote lives, such a
// death leaves a file, so that the next start takes other kernels and does not die the same way.
//
// Only a crash leaves one. A kill from outside does not, nor the driver's own call of exit(), nor
// any death while a disk is full: those say nothing about the kernels.
#pragma once

#include <filesystem>
#include <string>

#include "kernels/system/disks.h"

namespace ebbscale::kernels {

class CrashNote {
 public:
  // One at a time. `trial` says in words what is about to be tried, and `stamp` is all else that a
  // crash depends on. Throws std::runtime_error if the driver crashed on the same before.
  CrashNote(const std::filesystem::path& state_dir, const std::string& stamp,
            const std::string& trial);
  CrashNote(const CrashNote&) = delete;
  CrashNote& operator=(const CrashNote&) = delete;
  ~CrashNote();

 private:
  static bool install_handlers();
  static void on_crash(int signal);
  static void on_exit();
  void leave() const;

  // All made beforehand, since a signal handler may not allocate.
  Disks disks_;
  std::string path_, text_;
};

}  // namespace ebbscale::kernels
