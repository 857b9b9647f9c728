// Fetches the memory that the daemon has offered to share.
#pragma once

#include <vector>

#include "proto/slot.h"

namespace ebbscale::v1 {
class SharedMemory;
}

namespace ebbscale::client {

struct Fetched {
  bool reached = false;            // the daemon's second socket, so it is on this machine
  std::vector<proto::Slot> slots;  // none if they could not be had; their pictures are read-only
};

Fetched fetch_slots(const v1::SharedMemory& offer, const proto::FrameFormat& format);

}  // namespace ebbscale::client
