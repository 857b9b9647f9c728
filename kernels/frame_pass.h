// One frame's trip through the device. The caller enqueues its kernels a span at a time, and so
// decides where flushes and milestones fall.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/arena.h"
#include "kernels/network.h"

namespace ebbscale::kernels {

// A queue and the memory that its frames use. One thread at a time, and one frame.
struct Lane {
  explicit Lane(const Device& device, std::size_t arena_bytes = Arena::default_budget_bytes)
      : queue(device.make_queue()), arena(device, arena_bytes) {}

  QueueHandle queue;
  Arena arena;
};

class FramePass {
 public:
  // The rows of the frame that run together, and those of them that go into the picture.
  struct Strip {
    int top = 0, rows = 0, keep_first = 0, keep_end = 0;
  };

  struct Step {
    enum Kind { chroma, import, layer };
    Kind kind = chroma;
    Strip strip;
    Stop stop;
    EventHandle event;  // once it is enqueued
  };

  // Uploads the frame.
  FramePass(Lane& lane, const Network& network, int exit, const FrameFormat& format,
            std::span<const std::uint8_t> pixels);

  // One for each kernel, in order.
  const std::vector<Step>& steps() const { return steps_; }
  // As the kernel does them, which for some layers is more than the model asks for.
  double macs(const Step& step) const;
  std::size_t remaining() const { return steps_.size() - next_; }

  // Enqueues the next `count` kernels, or as many as remain, without flushing.
  void enqueue(std::size_t count);
  void flush();
  // Waits for the first `count` kernels, and returns when they ended, on the device's clock.
  std::chrono::nanoseconds wait_for(std::size_t count) const;

  // How many of the first steps another exit would take too.
  std::size_t shared_with(int exit) const;
  // Replaces the steps that remain. No more than shared_with(exit) may have been enqueued.
  void leave_at(int exit);

  // Runs whatever remains, waits, and downloads the doubled frame. Throws if any kernel failed.
  void finish(std::span<std::uint8_t> picture);

 private:
  std::vector<Step> steps_for(int exit) const;
  EventHandle launch(const Step& step) const;
  EventHandle launch_chroma() const;

  cl_command_queue queue_;
  const Network& network_;
  FrameFormat format_;
  cl_mem frame_;
  cl_mem picture_;
  std::vector<cl_mem> slots_;
  std::vector<Strip> strips_;
  std::vector<Step> steps_;
  std::size_t next_ = 0;
};

}  // namespace ebbscale::kernels
