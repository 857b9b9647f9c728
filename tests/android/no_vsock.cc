// Preloaded into adbd, which would otherwise also listen on vsock, where no network namespace
// confines it.
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
extern "C" int socket(int domain, int type, int protocol) noexcept {
  if (domain != AF_VSOCK) return static_cast<int>(syscall(SYS_socket, domain, type, protocol));
  errno = EAFNOSUPPORT;
  return -1;
}
