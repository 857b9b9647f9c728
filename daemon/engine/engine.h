// The one thread that owns the OpenCL queue. It never touches a socket or waits for a client.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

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
  int pinned_exit = 0;  // 0 leaves it to the policy
};

struct FrameResult {
  std::string error;  // if not empty, nothing else holds
  std::string pixels;
  governor::Plan plan;
  Milliseconds queue_time{}, gpu_time{};
};

struct EngineCounts {
  int streams = 0;
  std::vector<std::uint64_t> frames_by_exit;
};

class Engine {
 public:
  static constexpr int max_streams = 8;
  using StreamId = std::uint64_t;
  // Called on the engine's thread, so it must not block.
  using Receiver = std::function<void(FrameResult)>;

  Engine(kernels::Lane lane, Launcher& launcher, Heat& heat);
  ~Engine();

  // Nothing if max_streams are open.
  std::optional<StreamId> open(const StreamSpec& spec);
  // A stream's frames are done in order.
  void submit(StreamId stream, std::string pixels, Receiver receiver);
  // Drops the stream's waiting frames. One that has started still reaches its receiver.
  void close(StreamId stream);

  EngineCounts counts() const;

 private:
  struct Job {
    std::string pixels;
    Receiver receiver;
    Clock::time_point submitted;
  };
  struct Stream {
    StreamSpec spec;
    std::deque<Job> jobs;
    Milliseconds served{};  // the device's time, shared out evenly
  };

  void run();
  std::optional<StreamId> least_served() const;
  FrameResult process(const StreamSpec& spec, const Job& job);

  kernels::Lane lane_;
  Launcher& launcher_;
  Heat& heat_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<StreamId, Stream> streams_;
  StreamId next_id_ = 0;
  Milliseconds served_level_{};  // what the latest frame's stream had been served before it
  std::vector<std::uint64_t> frames_by_exit_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace ebbscale::daemon
