// Whose frame runs next: that of the stream that has had the least of the device's time. It holds
// the waiting frames, but has no thread, lock or clock of its own.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "daemon/engine/frames.h"

namespace ebbscale::daemon {

class Scheduler {
 public:
  struct Turn {
    std::shared_ptr<const StreamSpec> spec;  // its job names the stream
    WaitingFrame waiting;
  };

  StreamId open(StreamSpec spec);
  // Its waiting frames go too.
  void close(StreamId id) { queues_.erase(id); }
  bool is_open(StreamId id) const { return queues_.contains(id); }
  int open_streams() const { return static_cast<int>(queues_.size()); }

  void add(StreamId id, Frame frame, Instant now);
  // Nothing if every stream is idle or resting.
  std::optional<Turn> take_turn(Instant now);
  // The stream may have been closed meanwhile.
  void end_turn(StreamId id, const FrameResult& result, Instant now);
  // When take_turn() will next have a frame, if no more are added; else the end of time.
  Instant next_turn() const;
  std::vector<Frame> take_all();

 private:
  struct Queue {
    std::shared_ptr<const StreamSpec> spec;
    std::deque<WaitingFrame> frames;
    governor::Seconds served{};
    Instant rest_until;
    std::optional<Instant> last_arrival, last_drop;
  };

  std::map<StreamId, Queue> queues_;
  StreamId next_id_ = 0;
  governor::Seconds served_level_{};  // what the latest frame's stream had been served before it
};

}  // namespace ebbscale::daemon
