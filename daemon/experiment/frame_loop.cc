#include "daemon/experiment/frame_loop.h"

#include <algorithm>

namespace ebbscale::daemon {
namespace {

// Live frames queue up behind a slow one, so that the engine counts each as dropped. They share
// their slots.
constexpr int most_live_frames = 4096;
constexpr std::chrono::milliseconds longest_wait{50};

}  // namespace

struct FrameLoop::Progress {
  std::mutex mutex;
  std::condition_variable changed;
  int in_flight = 0;
  bool stopped = false;
  std::string error;
};

FrameLoop::FrameLoop(Engine& engine, StreamId stream)
    : engine_(engine), stream_(stream), progress_(std::make_shared<Progress>()) {}

FrameLoop::~FrameLoop() {
  if (!thread_.joinable()) {
    engine_.close(stream_);
    return;
  }
  {
    const std::scoped_lock lock(progress_->mutex);
    progress_->stopped = true;
  }
  progress_->changed.notify_one();
  thread_.join();
}

void FrameLoop::start(std::vector<kernels::Slot> frames, double fps,
                      const std::atomic<bool>& over) {
  thread_ = std::thread([this, frames = std::move(frames), fps, &over] {
    feed(frames, fps, over);
    engine_.close(stream_);
  });
}

std::string FrameLoop::error() const {
  const std::scoped_lock lock(progress_->mutex);
  return progress_->error;
}

void FrameLoop::feed(const std::vector<kernels::Slot>& frames, double fps,
                     const std::atomic<bool>& over) {
  const auto receive = [progress = progress_](const FrameResult& result) {
    const std::scoped_lock lock(progress->mutex);
    --progress->in_flight;
    if (!result.error.empty()) progress->error = result.error;
    progress->changed.notify_one();
  };
  const int window = fps > 0 ? most_live_frames : 1;
  const Milliseconds period(fps > 0 ? 1000 / fps : 0);
  const auto began = steady_clock::now();

  std::unique_lock lock(progress_->mutex);
  for (std::size_t sent = 0; !over && !progress_->stopped && progress_->error.empty();) {
    const Milliseconds wait =
        progress_->in_flight < window ? began + sent * period - steady_clock::now() : longest_wait;
    if (wait > Milliseconds(0)) {
      progress_->changed.wait_for(lock, std::min<Milliseconds>(wait, longest_wait));
      continue;
    }
    ++progress_->in_flight;
    lock.unlock();  // the engine holds its own lock when it calls `receive`
    engine_.submit(stream_, {.slot = frames[sent++ % frames.size()], .receiver = receive});
    lock.lock();
  }
}

}  // namespace ebbscale::daemon
