// The device memory that frames pass through. Every stream and model shares it, and it only grows
// when a frame needs more than any before.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/families/family.h"

namespace ebbscale::kernels {

class Arena {
 public:
  static constexpr std::size_t default_budget_bytes = std::size_t{512} << 20;

  // The budget bounds activations. A frame's own pixels, in and out, are besides it.
  explicit Arena(const Device& device, std::size_t budget_bytes = default_budget_bytes)
      : device_(device), budget_bytes_(budget_bytes) {}

  // Within the budget and the device's limits.
  bool can_hold(const std::vector<Storage>& slots) const;
  // The slots are all of one kind. Their memory holds leftovers, and lasts until the next call.
  std::vector<cl_mem> tensors(const std::vector<Storage>& slots);
  // Buffers that the host can map without a copy.
  cl_mem frame(std::size_t bytes) { return grown(frame_, bytes, CL_MEM_READ_ONLY); }
  cl_mem picture(std::size_t bytes) { return grown(picture_, bytes, CL_MEM_WRITE_ONLY); }

  std::size_t activation_bytes() const;
  void release();

 private:
  struct Block {
    Storage storage;
    MemoryHandle memory;
  };

  cl_mem grown(Block& block, std::size_t bytes, cl_mem_flags access);
  void allocate(Block& block, Storage storage) const;

  const Device& device_;
  std::size_t budget_bytes_;
  std::array<std::vector<Block>, 3> pools_;  // by Storage::Kind
  Block frame_, picture_;
};

}  // namespace ebbscale::kernels
