#include "kernels/opencl/library.h"

#include <dlfcn.h>
#include <spdlog/spdlog.h>

#include <array>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/system/platform.h"

namespace ebbscale::kernels {
namespace {

constexpr std::array vendor_names{"libOpenCL.so", "libOpenCL-pixel.so", "libOpenCL-car.so",
                                  "libGLES_mali.so", "libmali.so"};
constexpr std::array vendor_paths{"/system/vendor/lib64/libOpenCL.so", "/system/lib64/libOpenCL.so",
                                  "/system/vendor/lib64/egl/libGLES_mali.so",
                                  "/system/lib64/egl/libGLES_mali.so"};

using Open = void* (*)(const char* name, int flags);

struct Route {
  Open open;
  const char* library;
  const char* how;
};

// Nothing is ever closed: drivers leave threads and exit handlers behind.
void* load(Open open, const char* name, int flags) {
  dlerror();
  if (void* library = open(name, RTLD_NOW | flags)) return library;
  const char* cause = dlerror();
  throw std::runtime_error(cause != nullptr ? cause : "cannot be loaded");
}

template <typename Function>
Function symbol(void* library, const char* name) {
  return reinterpret_cast<Function>(dlsym(library, name));
}

// The libraries of Pixels and cars must be switched on, and give out their functions by name.
EntryPoints entry_points_of(void* library) {
  if (const auto enable = symbol<void (*)()>(library, "enableOpenCL")) enable();
  const auto give = symbol<void* (*)(const char*)>(library, "loadOpenCLPointer");
  const auto find = [&](const char* name) {
    void* function = give != nullptr ? give(name) : dlsym(library, name);
    if (function == nullptr) throw std::runtime_error(std::string("lacks ") + name);
    return function;
  };
  EntryPoints table;
#define FIND(name) table.name.function = reinterpret_cast<decltype(&::name)>(find(#name));
  EBBSCALE_OPENCL_CALLS(FIND)
#undef FIND
  return table;
}

// Android's linker refuses the vendor's libraries to a program in /system/bin or /data/adb, except
// through the `sphal` namespace. A plain dlopen serves one in /data/local/tmp.
std::vector<Route> routes_on_a_phone() {
  std::vector<Route> routes;
  void* support = dlopen("libvndksupport.so", RTLD_NOW);
  if (const Open sphal = support ? symbol<Open>(support, "android_load_sphal_library") : nullptr) {
    for (const char* name : vendor_names) routes.push_back({sphal, name, "sphal"});
  }
  for (const char* name : vendor_names) routes.push_back({dlopen, name, "dlopen"});
  for (const char* path : vendor_paths) routes.push_back({dlopen, path, "dlopen"});
  return routes;
}

// Never through an ICD loader, which cannot see Adreno's driver. One that has been put in the
// vendor's place finds no platform, and is passed over.
EntryPoints open_vendor_library() {
  std::string tried;
  for (const auto& [open, library, how] : routes_on_a_phone()) {
    try {
      const EntryPoints table = entry_points_of(load(open, library, RTLD_LOCAL));
      cl_uint platforms = 0;
      if (table.clGetPlatformIDs(0, nullptr, &platforms) != CL_SUCCESS || platforms == 0) {
        throw std::runtime_error("finds no platform");
      }
      spdlog::info("OpenCL is {}, by {}", library, how);
      return table;
    } catch (const std::runtime_error& error) {
      tried += fmt::format("\n  {}, by {}: {}", library, how, error.what());
    }
  }
  throw std::runtime_error(
      "no OpenCL library found; this phone may have no OpenCL driver: look for one in "
      "/vendor/lib64. Tried:" +
      tried);
}

// Functions are looked up in the whole process, as the linker would, so that a preloaded tool such
// as Oclgrind still comes first.
EntryPoints open_icd_loader() {
  try {
    load(dlopen, "libOpenCL.so.1", RTLD_GLOBAL);
    return entry_points_of(RTLD_DEFAULT);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("cannot use libOpenCL.so.1 ({}); install ocl-icd-libopencl1", error.what()));
  }
}

}  // namespace

const EntryPoints& opencl() {
  static const EntryPoints table = on_android() ? open_vendor_library() : open_icd_loader();
  return table;
}

}  // namespace ebbscale::kernels
