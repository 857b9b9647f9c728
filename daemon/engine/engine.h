// The one thread that owns the OpenCL queue. It never touches a socket or waits for a client.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "daemon/engine/frame_log.h"
#include "daemon/engine/frame_runner.h"
#include "daemon/engine/watchdog.h"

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
  using StreamId = std::uint64_t;
  using Pixels = std::shared_ptr<const std::string>;
  // Called once a frame, with the engine's lock held, so it must not block.
  using Receiver = std::function<void(FrameResult)>;

  Engine(kernels::Lane lane, Launcher& launcher, Heat& heat, governor::Seconds hang_timeout);
  ~Engine();

  // Nothing if max_streams are open.
  std::optional<StreamId> open(StreamSpec spec);
  // A stream's frames are done in order.
  void submit(StreamId id, Pixels pixels, Receiver receiver);
  // Drops the stream's waiting frames. One that has started still reaches its receiver.
  void close(StreamId stream);

  EngineCounts counts() const;
  // Empty while the device works.
  std::string fault() const;
  const FrameLog& log() const { return log_; }

 private:
  struct Job {
    WaitingFrame frame;
    Receiver receiver;
  };
  // The first since a frame last came out right.
  struct Failure {
    std::string cause;
    const Model* model;
    Clock::time_point check_at;
  };
  struct Stream {
    std::shared_ptr<const StreamSpec> spec;
    std::deque<Job> jobs;
    Milliseconds served{};  // the device's time, shared out evenly
    Clock::time_point rest_until;
    std::optional<Clock::time_point> last_arrival;
    Clock::time_point last_drop;
  };

  void run();
  std::optional<StreamId> least_served() const;
  void wait_for_work(std::unique_lock<std::mutex>& lock);
  void watched(std::unique_lock<std::mutex>& lock, governor::Seconds slowest,
               const std::function<void()>& work);
  void run_next_frame(std::unique_lock<std::mutex>& lock, StreamId id);
  void check_device(std::unique_lock<std::mutex>& lock);
  void fail_every_frame(const std::string& cause);
  void count(const FrameResult& result);

  FrameRunner runner_;
  Heat& heat_;
  governor::Seconds hang_timeout_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<StreamId, Stream> streams_;
  StreamId next_id_ = 0;
  Milliseconds served_level_{};  // what the latest frame's stream had been served before it
  EngineCounts counts_;
  FrameLog log_;
  Receiver awaiting_;  // the frame that is on the device
  std::optional<Failure> failure_;
  std::string hang_;  // its cause, while it lasts
  bool stopping_ = false;
  Watchdog watchdog_;
  std::thread thread_;
};

}  // namespace ebbscale::daemon
