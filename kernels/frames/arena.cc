#include "kernels/frames/arena.h"

#include <algorithm>

namespace ebbscale::kernels {
namespace {

Storage covering(const Storage& a, const Storage& b) {
  return {a.kind, std::max(a.columns, b.columns), std::max(a.rows, b.rows)};
}

}  // namespace

bool Arena::can_hold(const std::vector<Storage>& slots) const {
  std::size_t total = 0;
  for (const Storage& slot : slots) {
    total += slot.bytes();
    if (slot.bytes() > device_.info().max_allocation_bytes) return false;
    if (slot.kind != Storage::buffer && slot.rows > device_.info().max_image_height) return false;
  }
  return total <= budget_bytes_;
}

std::vector<cl_mem> Arena::tensors(const std::vector<Storage>& slots) {
  if (slots.empty()) return {};
  std::vector<Block>& pool = pools_[slots.front().kind];
  pool.resize(std::max(pool.size(), slots.size()));

  std::vector<Storage> grown_slots;
  std::size_t total = activation_bytes();
  for (std::size_t i = 0; i < slots.size(); ++i) {
    grown_slots.push_back(covering(slots[i], pool[i].storage));
    total += grown_slots[i].bytes() - pool[i].storage.bytes();
  }
  if (total > budget_bytes_ || !can_hold(grown_slots)) {
    for (auto& blocks : pools_) std::ranges::generate(blocks, [] { return Block{}; });
    grown_slots = slots;
  }

  std::vector<cl_mem> memory;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (grown_slots[i].bytes() > pool[i].storage.bytes()) allocate(pool[i], grown_slots[i]);
    memory.push_back(pool[i].memory.get());
  }
  return memory;
}

void Arena::allocate(Block& block, Storage storage) const {
  block = {};
  const cl_channel_type type = storage.kind == Storage::half_image ? CL_HALF_FLOAT : CL_FLOAT;
  block.memory = storage.kind == Storage::buffer
                     ? device_.make_buffer(CL_MEM_READ_WRITE, storage.bytes())
                     : device_.make_image(CL_MEM_READ_WRITE, type, storage.columns, storage.rows);
  block.storage = storage;
}

std::vector<cl_mem> Arena::motion_buffers(const std::vector<std::size_t>& bytes) {
  motion_.resize(std::max(motion_.size(), bytes.size()));
  std::vector<cl_mem> memory;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] > motion_[i].storage.bytes()) allocate(motion_[i], {Storage::buffer, bytes[i], 1});
    memory.push_back(motion_[i].memory.get());
  }
  return memory;
}

std::size_t Arena::activation_bytes() const {
  std::size_t total = 0;
  for (const auto& pool : pools_) {
    for (const Block& block : pool) total += block.storage.bytes();
  }
  return total;
}

void Arena::release() {
  pools_ = {};
  motion_.clear();
}

}  // namespace ebbscale::kernels
