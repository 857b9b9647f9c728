// Whose frame runs next. Live frames go ahead of batch work, which is every other stream's. Within
// each kind, the turn is that of the stream that has had the least of the device's time. It holds
// the waiting frames, but has no thread, lock or clock of its own.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>

#include "daemon/engine/due_times.h"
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
  // Nothing if every stream of that kind is idle or resting.
  std::optional<Turn> take_turn(bool live, Instant now);
  // The stream may have been closed meanwhile.
  void end_turn(StreamId id, const FrameResult& result, Instant now);

  // The device spent that long on one kind while there was batch work to do.
  void share_time(bool live, governor::Seconds time);
  // Batch work is to go first for once, since live frames have left it almost nothing.
  bool batch_is_starved() const;

  // When take_turn() will next have a frame, if no more are added; else the end of time.
  Instant next_turn() const;
  std::vector<Frame> take_all();

 private:
  struct Queue {
    std::shared_ptr<const StreamSpec> spec;
    std::deque<WaitingFrame> frames;
    governor::Seconds served{};
    Instant rest_until;
    DueTimes due_times;
    bool has_had_frames = false;
  };

  std::map<StreamId, Queue> queues_;
  StreamId next_id_ = 0;
  // What the latest frame's stream had been served before it: of batch work, and of live.
  std::array<governor::Seconds, 2> served_levels_{};
  governor::Seconds owed_to_batch_{};
};

}  // namespace ebbscale::daemon
