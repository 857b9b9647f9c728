// OpenCL's entry points. The library is opened at run time, since each maker of phones keeps it
// under its own name, where no program can be linked to it.
#pragma once

#include <CL/cl.h>

#include <atomic>
#include <cstdint>

namespace ebbscale::kernels {

#define EBBSCALE_OPENCL_CALLS(CALL) \
  CALL(clBuildProgram)              \
  CALL(clCreateBuffer)              \
  CALL(clCreateCommandQueue)        \
  CALL(clCreateContext)             \
  CALL(clCreateImage)               \
  CALL(clCreateKernel)              \
  CALL(clCreateProgramWithBinary)   \
  CALL(clCreateProgramWithSource)   \
  CALL(clEnqueueNDRangeKernel)      \
  CALL(clEnqueueReadBuffer)         \
  CALL(clEnqueueWriteBuffer)        \
  CALL(clFinish)                    \
  CALL(clFlush)                     \
  CALL(clGetDeviceIDs)              \
  CALL(clGetDeviceInfo)             \
  CALL(clGetEventInfo)              \
  CALL(clGetEventProfilingInfo)     \
  CALL(clGetKernelWorkGroupInfo)    \
  CALL(clGetPlatformIDs)            \
  CALL(clGetPlatformInfo)           \
  CALL(clGetProgramBuildInfo)       \
  CALL(clGetProgramInfo)            \
  CALL(clReleaseCommandQueue)       \
  CALL(clReleaseContext)            \
  CALL(clReleaseEvent)              \
  CALL(clReleaseKernel)             \
  CALL(clReleaseMemObject)          \
  CALL(clReleaseProgram)            \
  CALL(clSetKernelArg)              \
  CALL(clWaitForEvents)

// From these, a watchdog can tell a driver that hangs from slow work of our own.
inline std::atomic<std::uint64_t> driver_calls_begun, driver_calls_ended;

template <typename Function>
struct EntryPoint;

template <typename Result, typename... Parameters>
struct EntryPoint<Result(Parameters...)> {
  Result (*function)(Parameters...) = nullptr;

  Result operator()(Parameters... arguments) const {
    ++driver_calls_begun;
    const Result result = function(arguments...);
    ++driver_calls_ended;
    return result;
  }
};

struct EntryPoints {
#define MEMBER(name) EntryPoint<decltype(::name)> name;  // NOLINT(bugprone-macro-parentheses)
  EBBSCALE_OPENCL_CALLS(MEMBER)
#undef MEMBER
};

// The first call opens the library: the vendor's on Android, and the ICD loader elsewhere. If there
// is none, it throws, with a list of what was tried.
const EntryPoints& opencl();

}  // namespace ebbscale::kernels
