// The one thread that owns the OpenCL queue. It never touches a socket or waits for a client.
#pragma once

#include <chrono>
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
#include "daemon/heat/heat.h"
#include "daemon/launch/launcher.h"
#include "daemon/models.h"
#include "kernels/frame_pass.h"

namespace ebbscale::daemon {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

struct StreamSpec {
  const Model* model = nullptr;
  kernels::FrameFormat format;
  governor::Job job;
};

struct FrameResult {
  std::string error;   // if not empty, nothing else holds
  std::string pixels;  // none if the frame was skipped
  std::string reason;
  bool skipped = false;
  governor::FrameOutcome outcome;
  std::vector<FlushBatch> batches;
};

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
  // Called on the engine's thread, so it must not block.
  using Receiver = std::function<void(FrameResult)>;

  Engine(kernels::Lane lane, Launcher& launcher, Heat& heat);
  ~Engine();

  // Nothing if max_streams are open.
  std::optional<StreamId> open(StreamSpec spec);
  // A stream's frames are done in order.
  void submit(StreamId id, Pixels pixels, Receiver receiver);
  // Drops the stream's waiting frames. One that has started still reaches its receiver.
  void close(StreamId stream);

  EngineCounts counts() const;
  const FrameLog& log() const { return log_; }

 private:
  struct Job {
    Pixels pixels;
    Receiver receiver;
    Clock::time_point arrival;
    bool first;  // it is never skipped, since the client would have no picture to repeat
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
  FrameResult process(const StreamSpec& spec, const Job& job, Clock::time_point& rest_until);
  void count(const FrameResult& result);

  kernels::Lane lane_;
  Launcher& launcher_;
  Heat& heat_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<StreamId, Stream> streams_;
  StreamId next_id_ = 0;
  Milliseconds served_level_{};  // what the latest frame's stream had been served before it
  EngineCounts counts_;
  FrameLog log_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace ebbscale::daemon
