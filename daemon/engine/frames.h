// What goes into the engine, and what comes out.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "governor/frame.h"
#include "kernels/frames/format.h"

namespace ebbscale::daemon {

using std::chrono::steady_clock;
using Instant = steady_clock::time_point;
using Milliseconds = std::chrono::duration<double, std::milli>;

inline steady_clock::duration ticks(governor::Seconds time) {
  return std::chrono::duration_cast<steady_clock::duration>(time);
}

struct Model;
using StreamId = std::uint64_t;

struct StreamSpec {
  const Model* model = nullptr;
  kernels::FrameFormat format;
  governor::Job job;
};

// The kernels between two flushes. Times are from the frame's start.
struct FlushBatch {
  int kernels = 0;
  governor::Seconds enqueue, flushed, gpu_start, gpu_end;
};

struct FrameResult {
  std::string error;  // if not empty, nothing else holds
  governor::Reason reason;
  bool skipped = false;
  governor::FrameOutcome outcome;
  governor::Seconds paused{};  // for live frames, after its start
  std::vector<FlushBatch> batches;
  Instant rest_until;  // the stream's next frame must wait for this
};

struct Frame {
  kernels::Slot slot;       // its picture is there once it has a result, unless it was skipped
  bool after_seek = false;  // it owes nothing to the frames before it
  // As v1::Frame has them.
  std::optional<governor::Seconds> due;
  int skipped_before = 0;
  // Called once, with the engine's lock held, so it must not block.
  std::function<void(FrameResult)> receiver;
};

struct WaitingFrame {
  Frame frame;
  Instant arrival;     // a live one's is when it should have come
  bool first = false;  // it is never skipped, since the client would have no picture to repeat
};

}  // namespace ebbscale::daemon
