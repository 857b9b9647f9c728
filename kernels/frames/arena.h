// The device memory that a frame needs only while it runs. Every stream and model shares it, and it
// only grows when a frame needs more than any before.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/families/family.h"

namespace ebbscale::kernels {

class Arena {
 public:
  static constexpr std::size_t default_budget_bytes = std::size_t{512} << 20;

  // The budget bounds activations. The motion search's memory is besides it.
  explicit Arena(const Device& device, std::size_t budget_bytes = default_budget_bytes)
      : device_(device), budget_bytes_(budget_bytes) {}

  // Within the budget and the device's limits.
  bool can_hold(const std::vector<Storage>& slots) const;
  // The slots are all of one kind. Their memory holds leftovers, and lasts until the next call.
  std::vector<cl_mem> tensors(const std::vector<Storage>& slots);
  // A buffer for each of these sizes, on the same terms.
  std::vector<cl_mem> motion_buffers(const std::vector<std::size_t>& bytes);

  std::size_t budget_bytes() const { return budget_bytes_; }
  std::size_t activation_bytes() const;
  void release();

 private:
  struct Block {
    Storage storage;
    MemoryHandle memory;
  };

  void allocate(Block& block, Storage storage) const;

  const Device& device_;
  std::size_t budget_bytes_;
  std::array<std::vector<Block>, 3> pools_;  // by Storage::Kind
  std::vector<Block> motion_;
};

// A queue and the memory that its frames use. One thread at a time, and one frame.
struct Lane {
  explicit Lane(const Device& on, std::size_t arena_bytes = Arena::default_budget_bytes)
      : device(on), queue(on.make_queue()), arena(on, arena_bytes) {}

  const Device& device;
  QueueHandle queue;
  Arena arena;
};

}  // namespace ebbscale::kernels
