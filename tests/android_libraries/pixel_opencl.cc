// Stands in for libOpenCL-pixel.so, which exports none of OpenCL's functions, and gives them out
// only once it is switched on. They are the host's.

#include <dlfcn.h>

namespace {
void* driver = nullptr;
}

extern "C" void enableOpenCL() { driver = dlopen("libOpenCL.so.1", RTLD_NOW); }

extern "C" void* loadOpenCLPointer(const char* name) {
  return driver != nullptr ? dlsym(driver, name) : nullptr;
}
