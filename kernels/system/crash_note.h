// Phones' OpenCL compilers can kill the process that calls them. While a CrashNote lives, such a
// death leaves a file, so that the next start takes other kernels and does not die the same way.
// Being killed from outside leaves none.
#pragma once

#include <filesystem>
#include <string>

namespace ebbscale::kernels {

class CrashNote {
 public:
  // One at a time. The file stays empty: its name says what crashed.
  explicit CrashNote(const std::filesystem::path& file);
  CrashNote(const CrashNote&) = delete;
  CrashNote& operator=(const CrashNote&) = delete;
  ~CrashNote();

 private:
  std::string path_;
};

}  // namespace ebbscale::kernels
