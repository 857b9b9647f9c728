// Takes the context properties that PoCL would refuse, as Adreno's driver does, and says on stderr
// what they were.

#include <cstdio>

#include "tests/drivers/real_call.h"

extern "C" cl_context clCreateContext(const cl_context_properties* properties, cl_uint num_devices,
                                      const cl_device_id* devices,
                                      void (*pfn_notify)(const char*, const void*, size_t, void*),
                                      void* user_data, cl_int* errcode_ret) {
  for (const auto* pair = properties; pair != nullptr && *pair != 0; pair += 2) {
    std::fprintf(stderr, "context property %#tx = %#tx\n", pair[0], pair[1]);
  }
  return REAL(clCreateContext)(nullptr, num_devices, devices, pfn_notify, user_data, errcode_ret);
}
