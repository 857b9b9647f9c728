// One frame's trip through the device. The caller enqueues its launches a span at a time, and so
// decides where flushes and milestones fall. A frame that is not finished, for whatever reason,
// leaves its session without history.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "kernels/frames/session.h"

namespace ebbscale::kernels {

class FramePass {
 public:
  // The caller uploads all of the frame next.
  FramePass(Session& session, int exit);
  // Does that too.
  FramePass(Session& session, int exit, std::span<const std::uint8_t> pixels);

  void upload(std::size_t offset, std::span<const std::uint8_t> bytes);

  const std::vector<Launch>& launches() const { return session_.launches(exit_); }
  // One for each enqueue so far: of a launch, or of some of its rows.
  const std::vector<EventHandle>& events() const { return events_; }
  // The launches that have been enqueued whole.
  std::size_t enqueued() const { return enqueued_; }
  std::size_t remaining() const { return launches().size() - enqueued_; }
  // Of the next launch.
  int rows_left() const { return launches()[enqueued_].extent.rows - next_row_; }

  // Neither flushes. The first takes the next `count` launches, or as many as remain. The second
  // takes at least that many of the next one's rows, or all that are left, and returns how many.
  void enqueue(std::size_t count);
  int enqueue_rows(int rows);
  void flush();
  // Waits for the first `count` events, and returns when they ended, on the device's clock.
  std::chrono::nanoseconds wait_for(std::size_t count) const;
  // Goes on to another exit, which must share the launches that have been begun.
  void leave_at(int exit);

  // Runs whatever remains, waits, and shows `read` that part of the doubled frame. The part that
  // reaches its end finishes the frame. Throws if any kernel failed.
  void download(std::size_t offset, std::size_t bytes,
                const std::function<void(std::span<const std::uint8_t>)>& read);
  // All at once.
  void finish(std::span<std::uint8_t> picture);

 private:
  cl_mem memory(Place place) const { return places_[static_cast<int>(place)]; }

  Session& session_;
  cl_command_queue queue_;
  int exit_;
  bool has_history_;
  std::vector<cl_mem> places_;
  std::vector<EventHandle> events_;
  std::size_t enqueued_ = 0;
  int next_row_ = 0;
};

}  // namespace ebbscale::kernels
