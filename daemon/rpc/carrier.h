// Brings one stream's frames into slots and its pictures out of them, as its transport requires.
// Whatever copying there is happens here, on gRPC's threads and the couriers'.
#pragma once

#include <vector>

#include "daemon/rpc/shared_memory.h"
#include "proto/ebbscale.pb.h"
#include "proto/slot_pool.h"

namespace ebbscale::daemon {

class Carrier {
 public:
  // Says in `opened` what the client gets. Throws std::invalid_argument for an unknown transport.
  Carrier(const proto::FrameFormat& format, v1::Transport asked, SharedMemory& shared_memory,
          v1::Opened& opened);

  // Of what the slots hold.
  const proto::FrameFormat& format() const { return format_; }

  // The slot in which the frame now lies. Throws std::invalid_argument, for the client.
  proto::SlotPool::Lease take(const v1::Frame& frame);
  // Completes the reply to that slot's frame. Replies are given in order.
  void give(const proto::SlotPool::Lease& slot, v1::UpscaleReply& reply);

 private:
  void copy_planes(const v1::Frame& frame, std::uint8_t* to) const;

  v1::Transport transport_;
  proto::FrameFormat format_;
  // With shared memory the client keeps the pool and the history's slot.
  std::vector<proto::Slot> shared_;
  std::shared_ptr<const proto::Descriptor> offered_;
  std::shared_ptr<proto::SlotPool> pool_;
  proto::SlotPool::Lease history_;
};

}  // namespace ebbscale::daemon
