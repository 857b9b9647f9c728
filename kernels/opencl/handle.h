// Owners for OpenCL objects.
#pragma once

#include <CL/cl.h>

#include <memory>
#include <type_traits>

namespace ebbscale::kernels {

template <auto Release>
struct Releaser {
  void operator()(auto object) const { Release(object); }
};

template <typename Object, auto Release>
using Handle = std::unique_ptr<std::remove_pointer_t<Object>, Releaser<Release>>;

using ContextHandle = Handle<cl_context, clReleaseContext>;
using QueueHandle = Handle<cl_command_queue, clReleaseCommandQueue>;
using ProgramHandle = Handle<cl_program, clReleaseProgram>;
using KernelHandle = Handle<cl_kernel, clReleaseKernel>;
using MemoryHandle = Handle<cl_mem, clReleaseMemObject>;
using EventHandle = Handle<cl_event, clReleaseEvent>;

}  // namespace ebbscale::kernels
