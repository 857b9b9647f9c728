// A recipe, built and ready to enqueue.
#pragma once

#include "kernels/families/family.h"
#include "kernels/opencl/error.h"
#include "kernels/opencl/program_cache.h"

namespace ebbscale::kernels {

class Kernel {
 public:
  // The work-group is halved until it is within this kernel's own limit.
  Kernel(ProgramCache& programs, const Recipe& recipe, WorkGroup work_group);

  cl_mem weights() const { return weights_.get(); }
  Tile tile() const { return tile_; }
  WorkGroup work_group() const { return work_group_; }

  // Enqueues enough work-items to make `extent`.
  template <typename... Arguments>
  EventHandle enqueue(cl_command_queue queue, Tile extent, const Arguments&... arguments) const {
    cl_uint index = 0;
    (check(
         "clSetKernelArg",
         // NOLINTNEXTLINE(bugprone-sizeof-expression): a cl_mem is passed as the pointer that it is
         opencl().clSetKernelArg(kernel_.get(), index++, sizeof arguments, &arguments)),
     ...);
    return launch(queue, extent);
  }

 private:
  EventHandle launch(cl_command_queue queue, Tile extent) const;

  KernelHandle kernel_;
  MemoryHandle weights_;
  Tile tile_;
  WorkGroup work_group_;
};

}  // namespace ebbscale::kernels
