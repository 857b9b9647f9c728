// Runs every stream's frames, one at a time, on the one thread that owns the OpenCL queue.
//
// The problem: frames come from gRPC's threads, which must not block. A call into the driver may
// take seconds, or never return. And the governor can only steer a device that does one thing at a
// time.
//
// The use: open() a stream, submit() its frames, close() it. Any thread may, and none of the three
// waits for the device. Each frame's receiver is called once, in order, unless the stream is closed
// before the frame starts.
//
// The rules:
// - The engine's thread never touches a socket or waits for a client.
// - It alone makes, uses and destroys a Stream, and so alone calls the driver for one. It does so
//   inside watched(), with the lock released and the watchdog running.
// - If the driver hangs, the watchdog's thread fails the running frame and all that wait. Later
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

  void run();
  std::optional<StreamId> closed_stream() const;
  void wait_for_work(Lock& lock);
  void watched(Lock& lock, governor::Seconds slowest, const std::function<void()>& work);
  void run_frame(Lock& lock, Scheduler::Turn turn);
  void check_device(Lock& lock);
  void fail_every_frame(const std::string& cause);
  void count(const FrameResult& result);

  // The engine's thread's own.
  kernels::Lane lane_;
  Launcher& launcher_;
  Heat& heat_;
  governor::Seconds hang_timeout_;
  std::map<StreamId, Stream> streams_;  // each from its first frame on

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Scheduler scheduler_;
  EngineCounts counts_;
  FrameLog log_;
  std::function<void(FrameResult)> awaiting_;  // the frame that is on the device
  std::optional<Failure> failure_;
  std::string hang_;  // its cause, while it lasts
  bool stopping_ = false;
  Watchdog watchdog_;
  std::thread thread_;
};

}  // namespace ebbscale::daemon
