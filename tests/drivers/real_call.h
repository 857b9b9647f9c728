#pragma once

#include <CL/cl.h>
#include <dlfcn.h>

// The OpenCL function that a function of the same name stands in front of.
#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))
