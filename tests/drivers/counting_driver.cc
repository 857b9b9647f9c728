// Keeps the number of live OpenCL objects in the file DRIVER_COUNT, which holds one 64-bit integer.

#include <fcntl.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>

#include "tests/drivers/real_call.h"

namespace {

std::atomic<std::int64_t>& live() {
  static void* const count = mmap(nullptr, sizeof(std::int64_t), PROT_READ | PROT_WRITE, MAP_SHARED,
                                  open(std::getenv("DRIVER_COUNT"), O_RDWR | O_CLOEXEC), 0);
  return *static_cast<std::atomic<std::int64_t>*>(count);
}

auto counted(auto* object) {
  if (object != nullptr) ++live();
  return object;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                      cl_int* status) {
  return counted(REAL(clCreateBuffer)(context, flags, size, host, status));
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                     const cl_image_desc* shape, void* host, cl_int* status) {
  return counted(REAL(clCreateImage)(context, flags, format, shape, host, status));
}

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status) {
  return counted(REAL(clCreateKernel)(program, name, status));
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int* status) {
  return counted(REAL(clCreateCommandQueue)(context, device, properties, status));
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint waits, const cl_event* wait_list, cl_event* event) {
  const cl_int status = REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global,
                                                     local, waits, wait_list, event);
  if (status == CL_SUCCESS && event != nullptr) ++live();
  return status;
}

#define COUNT_DOWN(release, Object) \
  cl_int release(Object object) {   \
    --live();                       \
    return REAL(release)(object);   \
  }
COUNT_DOWN(clReleaseMemObject, cl_mem)
COUNT_DOWN(clReleaseKernel, cl_kernel)
COUNT_DOWN(clReleaseCommandQueue, cl_command_queue)
COUNT_DOWN(clReleaseEvent, cl_event)
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
