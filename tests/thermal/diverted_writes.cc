// Linked into a test, or preloaded into the daemon. A write to FILE goes to FILE.asked if that
// exists, so a test plays the kernel: it decides what FILE shows, and when.
#undef _FORTIFY_SOURCE  // which would define open() inline

#include <fcntl.h>

#include <cstdarg>
#include <string>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int open(const char* path, int flags, ...) {
  if ((flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE) {
    std::va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = va_arg(arguments, mode_t);
    va_end(arguments);
    return openat(AT_FDCWD, path, flags, mode);
  }
  if ((flags & O_ACCMODE) == O_WRONLY) {
    const int diverted = openat(AT_FDCWD, (std::string(path) + ".asked").c_str(), flags);
    if (diverted >= 0) return diverted;
  }
  return openat(AT_FDCWD, path, flags);
}

// Fortified headers, which Android's always are, turn an open() without a mode into this.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __open_2(const char* path, int flags) { return open(path, flags); }
