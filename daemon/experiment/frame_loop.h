#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "daemon/engine/engine.h"

namespace ebbscale::daemon {

// Feeds an open stream the same few frames over and over, as its client would, and drops the
// pictures. It owns the stream, and closes it as soon as it stops.
class FrameLoop {
 public:
  FrameLoop(Engine& engine, StreamId stream);
  FrameLoop(const FrameLoop&) = delete;
  FrameLoop& operator=(const FrameLoop&) = delete;
  ~FrameLoop();

  // With an `fps` of 0, each frame follows the last. Goes on until a frame fails or `over` is set,
  // which must outlive this.
  void start(std::vector<kernels::Slot> frames, double fps, const std::atomic<bool>& over);
  // Why a frame failed; empty if none has.
  std::string error() const;

 private:
  struct Progress;

  void feed(const std::vector<kernels::Slot>& frames, double fps, const std::atomic<bool>& over);

  Engine& engine_;
  StreamId stream_;
  std::shared_ptr<Progress> progress_;  // shared with a frame that may end after this does
  std::thread thread_;
};

}  // namespace ebbscale::daemon
