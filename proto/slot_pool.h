// Which of a stream's slots may take a new frame. Whoever fills the slots keeps the pool, and keeps
// the last computed frame's lease too, since that slot is read again as the next frame's history.
#pragma once

#include <algorithm>
#include <array>
#include <mutex>
#include <vector>

#include "proto/slot.h"

namespace ebbscale::proto {

class SlotPool : public std::enable_shared_from_this<SlotPool> {
 public:
  // The slot is free again when the last copy goes, on any thread.
  using Lease = std::shared_ptr<const Slot>;

  // Without `slots`, it allocates each when it is first needed.
  explicit SlotPool(const FrameFormat& format, std::vector<Slot> slots = {})
      : format_(format), slots_(std::move(slots)) {
    slots_.resize(slot_count);
  }

  // The lowest that is free, so that as few as possible are ever touched; or null.
  Lease take() {
    std::unique_lock lock(mutex_);
    const auto index = std::ranges::find(taken_, false) - taken_.begin();
    if (index == slot_count) return nullptr;
    if (!slots_[index].frame) slots_[index] = allocate_slot(format_);
    taken_[index] = true;
    lock.unlock();
    return {&slots_[index], [pool = shared_from_this(), index](const Slot*) {
              const std::scoped_lock freeing(pool->mutex_);
              pool->taken_[index] = false;
            }};
  }

  int index_of(const Lease& lease) const { return static_cast<int>(lease.get() - slots_.data()); }

 private:
  FrameFormat format_;
  std::vector<Slot> slots_;
  std::mutex mutex_;
  std::array<bool, slot_count> taken_{};
};

}  // namespace ebbscale::proto
