// Runs every stream's frames, one at a time, on the one thread that owns the OpenCL queue.
//
// The problem: frames come from gRPC's threads, which must not block. A call into the driver may
// take seconds, or never return. And the governor can only steer a device that does one thing at a
// time.
//
// A live frame must not wait for a long one. So frames are done in steps of a few milliseconds, and
// a batch frame is paused between two of them. Each kind has its own lane of device memory.
//
// The use: open() a stream, submit() its frames, close() it. Any thread may, and none of the three
// waits for the device. Each frame's receiver is called once, in order, unless the stream is closed
// before the frame starts.
//
// The rules:
// - The engine's thread never touches a socket or waits for a client. Nor does it allocate, clear
// or
//   copy a frame: each comes in a slot, with the room for its picture.
// - It alone makes, uses and destroys a Stream, and so alone calls the driver for one. It does so
//   inside watched(), with the lock released and the watchdog running.
// - If the driver hangs, the watchdog's thread fails the begun frames and all that wait. Later
//   frames fail at once, until the call returns or the watchdog ends the process.
// - Locks are taken in this order: an UpscaleCall's or the Watchdog's; the engine's; whatever a
//   receiver takes (the Courier's, a FrameLoop's) or the FrameLog's. Heat's, then ClockControl's,
//   are never taken under the engine's.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "daemon/engine/frame_log.h"
#include "daemon/engine/scheduler.h"
#include "daemon/engine/stream.h"
#include "daemon/engine/watchdog.h"
#include "daemon/models.h"

namespace ebbscale::daemon {

struct EngineCounts {
  int streams = 0;
  std::vector<std::uint64_t> frames_by_exit;
  std::uint64_t late = 0;  // skipped ones too
  std::uint64_t skipped = 0;
};

class Engine {
 public:
  static constexpr int max_streams = 8;

  Engine(kernels::Lane lane, Launcher& launcher, Heat& heat, governor::Seconds hang_timeout);
  ~Engine();

  // Nothing if max_streams are open.
  std::optional<StreamId> open(StreamSpec spec);
  // Closes one stream and opens another, so that no third can take its place.
  StreamId reopen(StreamId id, StreamSpec spec);
  void submit(StreamId id, Frame frame);
  // Drops the stream's waiting frames. One that has started still reaches its receiver.
  void close(StreamId id);

  EngineCounts counts() const;
  // Empty while the device works.
  std::string fault() const;
  const FrameLog& log() const { return log_; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  // The first since a frame last came out right.
  struct Failure {
    std::string cause;
    const Model* model;
    Instant check_at;
  };

  // A frame whose turn has come.
  struct Work {
    std::shared_ptr<const StreamSpec> spec;
    WaitingFrame waiting;
    std::function<void(FrameResult)> receiver;  // none once it has been given up as hung
    std::optional<governor::Seconds> start;     // of its first step
  };
  // Live or batch.
  struct Kind {
    kernels::Lane lane;
    std::optional<Work> work;  // under the lock
  };

  void run();
  bool has_work(Kind& kind);
  void pause_batch(Lock& lock);
  std::optional<StreamId> closed_stream() const;
  void wait_for_work(Lock& lock);
  void watched(Lock& lock, governor::Seconds slowest, const std::function<void()>& work);
  void step(Lock& lock, Kind& kind);
  void deliver(const Work& work, FrameResult result);
  void check_device(Lock& lock);
  void fail_every_frame(const std::string& cause);
  void count(const FrameResult& result, int skipped_before);

  // The engine's thread's own.
  Kind batch_, live_;
  Workshop workshop_;
  governor::Seconds hang_timeout_;
  std::map<StreamId, Stream> streams_;  // each from its first frame on

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Scheduler scheduler_;
  EngineCounts counts_;
  FrameLog log_;
  std::optional<Failure> failure_;
  std::string hang_;  // its cause, while it lasts
  bool stopping_ = false;
  Watchdog watchdog_;
  std::thread thread_;
};

}  // namespace ebbscale::daemon
