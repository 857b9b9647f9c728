#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "client/lib/frame_stream.h"
#include "client/media/input/source.h"
#include "client/pipeline/link_meter.h"
#include "proto/limits.h"

namespace ebbscale::client {

// What has been read but not yet written, in file order, shared by the threads that send, receive
// and write. Its bound is the pipeline's memory bound.
class InFlight {
 public:
  struct Entry {
    Source::Item item;
    // A frame's only.
    Trip trip;
    v1::UpscaleReply reply;
    Picture picture;  // none if the frame was skipped
  };

  struct Pushed {
    // Of the wait beyond `due`, what was the writer's doing alone, or Ctrl-Z's. Less than zero for
    // a frame that goes early.
    Seconds held;
    bool skipped;
  };

  // If `eager`, a frame does not wait until it is due while no reply is owed.
  explicit InFlight(bool eager) : eager_(eager) {}

  // For the sender. Waits until `due` and for room. A frame that is then more than `patience` late
  // is entered as skipped, and must not be sent. Absent once abandoned.
  std::optional<Pushed> push(Source::Item item, Instant due, Seconds patience);
  // Nothing more will be pushed.
  void end();

  // For the receiver. Waits until a reply is owed. False if none ever will be.
  bool await_reply();
  void answer(Answer answer);

  // For the writer. Waits for the next item, and for its reply. Absent if that will never come.
  std::optional<Entry> pop();

  // Ends every wait. What is ready can still be popped.
  void abandon();

 private:
  // Packets of other tracks count too, so this bounds memory where frames are far apart.
  static constexpr std::size_t most_entries = 1024;

  bool full() const {
    return frames_ >= proto::most_frames_in_flight || entries_.size() >= most_entries;
  }
  bool first_is_ready() const;

  bool eager_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Entry> entries_;
  std::deque<Entry*> unanswered_;
  int frames_ = 0;
  Instant last_answer_ = Instant::min();
  bool ended_ = false;
  bool abandoned_ = false;
};

}  // namespace ebbscale::client
