// One frame's trip through the device. The caller enqueues its launches a span at a time, and so
// decides where flushes and milestones fall. A frame that is not finished, for whatever reason,
// leaves its session without history.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/frames/session.h"

namespace ebbscale::kernels {

class FramePass {
 public:
  // Uploads the frame.
  FramePass(Session& session, int exit, std::span<const std::uint8_t> pixels);

  const std::vector<Launch>& launches() const { return session_.launches(exit_); }
  // One for each launch that has been enqueued.
  const std::vector<EventHandle>& events() const { return events_; }
  std::size_t remaining() const { return launches().size() - events_.size(); }

  // Enqueues the next `count` launches, or as many as remain, without flushing.
  void enqueue(std::size_t count);
  void flush();
  // Waits for the first `count` launches, and returns when they ended, on the device's clock.
  std::chrono::nanoseconds wait_for(std::size_t count) const;
  // Goes on to another exit, which must share the launches that have been enqueued.
  void leave_at(int exit);

  // Runs whatever remains, waits, and downloads the doubled frame. Throws if any kernel failed.
  void finish(std::span<std::uint8_t> picture);

 private:
  cl_mem memory(Place place) const { return places_[static_cast<int>(place)]; }

  Session& session_;
  cl_command_queue queue_;
  int exit_;
  bool has_history_;
  std::vector<cl_mem> places_;
  std::vector<EventHandle> events_;
};

}  // namespace ebbscale::kernels
