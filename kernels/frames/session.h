// One network at one frame format: a stream, as the kernels see it. It plans its launches once, and
// wraps each slot that it is given as device memory, once.
//
// The history is the last frame that was finished and its picture, where they lie in their slot.
// So the next frame must come in another slot, or it is doubled as a stream's first is.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "kernels/frames/launch_list.h"

namespace ebbscale::kernels {

class Session {
 public:
  // The lane and the network must outlive it. Throws if the device cannot hold such frames.
  Session(Lane& lane, const Network& network, const FrameFormat& format);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  // Waits for the device, which may still be at work on a slot.
  ~Session();

  const Network& network() const { return network_; }
  const FrameFormat& format() const { return format_; }
  // Exits count from 1.
  const std::vector<Launch>& launches(int exit) const { return launches_.at(exit - 1); }
  // How many of the first launches two exits have in common.
  std::size_t shared_launches(int exit, int other) const;

  // The next frame is doubled as a stream's first is.
  void forget() { history_ = nullptr; }
  // One of two slots of the session's own, never the history's, with a copy of these pixels.
  const Slot& slot_with(std::span<const std::uint8_t> pixels);
  // A whole frame, copied in and out. FramePass runs one a span at a time.
  std::vector<std::uint8_t> upscale(int exit, std::span<const std::uint8_t> pixels);

 private:
  friend class FramePass;

  struct Wrapped {
    Slot slot;
    MemoryHandle frame, picture;
  };

  const Wrapped& wrap(const Slot& slot);
  // The memory for a frame, by Place. Without a `last`, it has no history.
  std::vector<cl_mem> places(const Wrapped& next, const Wrapped* last);

  Lane& lane_;
  const Network& network_;
  FrameFormat format_;
  std::vector<std::vector<Launch>> launches_;
  std::vector<Storage> tensors_;
  std::array<Slot, 2> own_slots_;
  std::map<const std::uint8_t*, Wrapped> wrapped_;  // by frame
  const Wrapped* history_ = nullptr;
};

}  // namespace ebbscale::kernels
