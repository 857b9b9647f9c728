// A recipe, built and ready to enqueue.
#pragma once

#include "kernels/families/family.h"
#include "kernels/opencl/error.h"
#include "kernels/opencl/program_cache.h"

namespace ebbscale::kernels {

class Kernel {
 public:
  // The work-group is halved until it is within this kernel's own limit, and made taller until it
  // has rows to make within its halo.
  Kernel(ProgramCache& programs, const Recipe& recipe, WorkGroup work_group);

  cl_mem weights() const { return weights_.get(); }
  cl_mem constants() const { return constants_.get(); }
  Tile tile() const { return tile_; }
  WorkGroup work_group() const { return work_group_; }

  // Part of a launch begins at a multiple of this many rows.
  int row_step() const { return tile_.rows * static_cast<int>(work_group_[1]) - 2 * halo_; }

  // Counted from 0 after the kernel's first, which is enqueue()'s to set.
  template <typename Argument>
  void set_argument(cl_uint index, const Argument& argument) const {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a cl_mem is passed as the pointer that it is
    const std::size_t bytes = sizeof argument;
    check("clSetKernelArg", opencl().clSetKernelArg(kernel_.get(), index + 1, bytes, &argument));
  }
  // Enqueues enough work-items to make `extent`, from that row on.
  EventHandle enqueue(cl_command_queue queue, Tile extent, int first_row = 0) const;

 private:
  KernelHandle kernel_;
  MemoryHandle weights_, constants_;
  Tile tile_;
  int halo_;
  WorkGroup work_group_;
};

}  // namespace ebbscale::kernels
