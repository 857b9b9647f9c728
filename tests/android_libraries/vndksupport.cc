// Stands in for libvndksupport.so. Like the real one, it uses up dlerror() when it fails.

#include <dlfcn.h>

#include <cstdlib>
#include <string>

extern "C" void* android_load_sphal_library(const char* name, int flags) {
  for (const char* folder : {"/vendor/lib64/", "/vendor/lib64/egl/"}) {
    const std::string path = std::string(std::getenv("PHONE_ROOT")) + folder + name;
    if (void* library = dlopen(path.c_str(), flags)) return library;
  }
  dlerror();
  return nullptr;
}
