// One frame's trip through the device. The caller enqueues its launches a span at a time, and so
// decides where flushes and milestones fall. A frame that is not finished, for whatever reason,
// leaves its session without history.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/frames/session.h"

namespace ebbscale::kernels {

class FramePass {
 public:
  // The slot holds the frame.
  FramePass(Session& session, int exit, const Slot& slot);

  // Shows the device up to that many more bytes of the frame, and returns whether any are left.
  // Nothing is copied if the driver works on the slot in place. The first enqueue does the rest.
  bool upload(std::size_t bytes = SIZE_MAX);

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

  // Runs whatever remains, waits, and brings up to that many more bytes of the picture into the
  // slot. Returns whether any are left; if not, the frame is finished. Throws if any kernel failed.
  bool download(std::size_t bytes);
  void finish() { download(SIZE_MAX); }

 private:
  cl_mem memory(Place place) const { return places_[static_cast<int>(place)]; }

  Session& session_;
  cl_command_queue queue_;
  int exit_;
  const Session::Wrapped& slot_;
  bool has_history_;
  std::vector<cl_mem> places_;
  std::vector<EventHandle> events_;
  std::size_t uploaded_ = 0, downloaded_ = 0;
  std::size_t enqueued_ = 0;
  int next_row_ = 0;
};

}  // namespace ebbscale::kernels
