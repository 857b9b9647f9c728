// One network at one frame format: a stream, as the kernels see it. It plans its launches once, and
// owns the device memory that outlasts a frame.
//
// The history is the last frame that was finished and its picture. Neither is copied: a session
// with history has two slots for each, and they change places. So it holds 10 frames' bytes, and
// one without history 5.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/frames/launch_list.h"

namespace ebbscale::kernels {

class Session {
 public:
  // The lane and the network must outlive it. Throws if the device cannot hold such frames.
  Session(Lane& lane, const Network& network, const FrameFormat& format);

  const Network& network() const { return network_; }
  const FrameFormat& format() const { return format_; }
  // Exits count from 1.
  const std::vector<Launch>& launches(int exit) const { return launches_.at(exit - 1); }
  // How many of the first launches two exits have in common.
  std::size_t shared_launches(int exit, int other) const;

  // The next frame is doubled as a stream's first is.
  void forget() { has_history_ = false; }
  // A whole frame. FramePass runs one a span at a time.
  std::vector<std::uint8_t> upscale(int exit, std::span<const std::uint8_t> pixels);

 private:
  friend class FramePass;

  // Buffers that the host can map without a copy.
  struct Slots {
    MemoryHandle frame, picture;
  };

  // The memory for the next frame, by Place.
  std::vector<cl_mem> places(bool with_history);
  void remember();

  Lane& lane_;
  const Network& network_;
  FrameFormat format_;
  std::vector<std::vector<Launch>> launches_;
  std::vector<Storage> tensors_;
  std::vector<Slots> slots_;  // the next frame's, then the last one's if the model uses history
  bool has_history_ = false;
};

}  // namespace ebbscale::kernels
