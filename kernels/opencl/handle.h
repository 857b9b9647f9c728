// Owners for OpenCL objects.
#pragma once

#include <memory>
#include <type_traits>

#include "kernels/opencl/library.h"

namespace ebbscale::kernels {

template <auto Release>
struct Releaser {
  void operator()(auto object) const { (opencl().*Release)(object); }
};

template <typename Object, auto Release>
using Handle = std::unique_ptr<std::remove_pointer_t<Object>, Releaser<Release>>;

using ContextHandle = Handle<cl_context, &EntryPoints::clReleaseContext>;
using QueueHandle = Handle<cl_command_queue, &EntryPoints::clReleaseCommandQueue>;
using ProgramHandle = Handle<cl_program, &EntryPoints::clReleaseProgram>;
using KernelHandle = Handle<cl_kernel, &EntryPoints::clReleaseKernel>;
using MemoryHandle = Handle<cl_mem, &EntryPoints::clReleaseMemObject>;
using EventHandle = Handle<cl_event, &EntryPoints::clReleaseEvent>;

}  // namespace ebbscale::kernels
