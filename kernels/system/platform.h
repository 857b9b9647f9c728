#pragma once

#include <dlfcn.h>

namespace ebbscale::kernels {

// Only Android's C library has this function. Asking at run time, not with #ifdef, lets everything
// that a phone runs be compiled and tested on Linux.
inline bool on_android() { return dlsym(RTLD_DEFAULT, "__system_property_get") != nullptr; }

}  // namespace ebbscale::kernels
