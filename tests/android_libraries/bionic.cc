// Preloaded, this stands in for Android's C library and linker. The phone's files are under
// $PHONE_ROOT, and a name without a folder is looked for in $PHONE_ROOT/system/lib64 alone, as for
// a program in /system/bin. Android's libraries have no version after .so; those that have are the
// host's, and load as usual.

#include <dlfcn.h>

#include <cstdlib>
#include <string>

extern "C" int __system_property_get(const char* /*name*/, char* value) { return *value = '\0'; }

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" void* dlopen(const char* name, int flags) noexcept {
  const auto real = reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_NEXT, "dlopen"));
  std::string path = name != nullptr ? name : "";
  if (path.ends_with(".so") && path.find('/') == std::string::npos) path = "/system/lib64/" + path;
  if (!path.starts_with("/system/")) return real(name, flags);
  return real((std::getenv("PHONE_ROOT") + path).c_str(), flags);
}
