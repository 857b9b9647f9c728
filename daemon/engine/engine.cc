#include "daemon/engine/engine.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "daemon/boot_clock.h"

namespace ebbscale::daemon {
namespace {

// With no stream open for this long, the frame memory goes back to the system.
constexpr std::chrono::seconds idle_time{5};

}  // namespace

Engine::Engine(kernels::Lane lane, Launcher& launcher, Heat& heat, governor::Seconds hang_timeout)
    : runner_(std::move(lane), launcher, heat),
      heat_(heat),
      hang_timeout_(hang_timeout),
      watchdog_(hang_timeout, [this](const std::string& cause) { fail_every_frame(cause); }),
      thread_(&Engine::run, this) {}

Engine::~Engine() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

std::optional<Engine::StreamId> Engine::open(StreamSpec spec) {
  const std::scoped_lock lock(mutex_);
  if (streams_.size() >= max_streams) return std::nullopt;
  spec.job.stream = next_id_;
  streams_[next_id_].spec = std::make_shared<const StreamSpec>(std::move(spec));
  return next_id_++;
}

void Engine::submit(StreamId id, Pixels pixels, Receiver receiver) {
  const std::scoped_lock lock(mutex_);
  if (!hang_.empty()) return receiver({.error = hang_});
  Stream& stream = streams_.at(id);
  // A stream earns no credit by being idle.
  stream.served = std::max(stream.served, served_level_);
  Clock::time_point arrival = Clock::now();
  // A frame that comes on the heels of a dropped one was held up behind it, and is old too.
  if (const governor::Job& job = stream.spec->job; job.live() && stream.last_arrival) {
    const auto period = ticks(governor::Seconds(1 / job.fps));
    if (arrival - stream.last_drop < period / 4) {
      arrival = std::min(arrival, *stream.last_arrival + period);
    }
  }
  stream.jobs.push_back({{std::move(pixels), arrival, !stream.last_arrival}, std::move(receiver)});
  stream.last_arrival = arrival;
  changed_.notify_one();
}

void Engine::close(StreamId stream) {
  const std::scoped_lock lock(mutex_);
  streams_.erase(stream);
  heat_.end_stream(stream);
  changed_.notify_one();
}

EngineCounts Engine::counts() const {
  const std::scoped_lock lock(mutex_);
  EngineCounts counts = counts_;
  counts.streams = static_cast<int>(streams_.size());
  return counts;
}

std::string Engine::fault() const {
  const std::scoped_lock lock(mutex_);
  return hang_.empty() && failure_ ? "a frame failed: " + failure_->cause : hang_;
}

std::optional<Engine::StreamId> Engine::least_served() const {
  const auto now = Clock::now();
  std::optional<StreamId> best;
  for (const auto& [id, stream] : streams_) {
    if (stream.jobs.empty() || stream.rest_until > now) continue;
    if (!best || stream.served < streams_.at(*best).served) best = id;
  }
  return best;
}

void Engine::wait_for_work(std::unique_lock<std::mutex>& lock) {
  auto due = failure_ ? failure_->check_at : Clock::time_point::max();
  for (const auto& [id, stream] : streams_) {
    if (!stream.jobs.empty()) due = std::min(due, stream.rest_until);
  }
  if (due != Clock::time_point::max()) {
    changed_.wait_until(lock, due);
  } else if (!streams_.empty() || !runner_.holds_memory()) {
    changed_.wait(lock);
  } else if (changed_.wait_for(lock, idle_time) == std::cv_status::timeout) {
    watched(lock, {}, [&] { runner_.release_memory(); });
  }
}

// Whatever calls the driver does so in here.
void Engine::watched(std::unique_lock<std::mutex>& lock, governor::Seconds slowest,
                     const std::function<void()>& work) {
  lock.unlock();
  watchdog_.begin(slowest);
  work();
  watchdog_.end();
  lock.lock();
  if (!std::exchange(hang_, "").empty()) spdlog::info("the GPU answers again");
}

void Engine::run() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (failure_ && failure_->check_at <= Clock::now()) {
      check_device(lock);
    } else if (const auto id = least_served()) {
      run_next_frame(lock, *id);
    } else {
      wait_for_work(lock);
    }
  }
}

void Engine::run_next_frame(std::unique_lock<std::mutex>& lock, StreamId id) {
  Stream& stream = streams_.at(id);
  const auto spec = stream.spec;
  const WaitingFrame frame = std::move(stream.jobs.front().frame);
  awaiting_ = std::move(stream.jobs.front().receiver);
  stream.jobs.pop_front();
  served_level_ = stream.served;

  const governor::Seconds start = since_boot();
  FrameResult result;
  watched(lock, slowest_time(*spec), [&] { result = runner_.run(*spec, frame); });

  if (result.error.empty()) {
    log_.add({id, start, result.reason, result.skipped, result.outcome, std::move(result.batches)});
    if (!result.skipped) failure_.reset();
  } else if (!failure_) {
    failure_ = {result.error, spec->model, Clock::now() + ticks(hang_timeout_)};
  }
  if (streams_.contains(id)) {
    Stream& still_open = streams_.at(id);
    still_open.served += result.outcome.gpu_time;
    still_open.rest_until = result.rest_until;
    if (result.skipped) still_open.last_drop = Clock::now();
  } else {
    heat_.end_stream(id);
  }
  if (!awaiting_) return;  // it was given up as hung
  count(result);
  std::exchange(awaiting_, nullptr)(std::move(result));
}

// A failure may have been the frame's own, or it may have cost the context.
void Engine::check_device(std::unique_lock<std::mutex>& lock) {
  const Failure failure = *failure_;
  watched(lock, {}, [&] {
    if (!runner_.works(*failure.model)) give_up_on_the_gpu(failure.cause);
  });
  failure_.reset();
}

void Engine::fail_every_frame(const std::string& cause) {
  spdlog::warn("{}", cause);
  heat_.end_frame({}, std::nullopt);
  const std::scoped_lock lock(mutex_);
  hang_ = cause;
  if (awaiting_) std::exchange(awaiting_, nullptr)({.error = cause});
  for (auto& [id, stream] : streams_) {
    for (const Job& job : std::exchange(stream.jobs, {})) job.receiver({.error = cause});
  }
}

void Engine::count(const FrameResult& result) {
  if (result.skipped || result.outcome.late) ++counts_.late;
  if (result.skipped) ++counts_.skipped;
  if (result.skipped || !result.error.empty()) return;
  auto& by_exit = counts_.frames_by_exit;
  by_exit.resize(std::max<std::size_t>(by_exit.size(), result.outcome.exit));
  ++by_exit[result.outcome.exit - 1];
}

}  // namespace ebbscale::daemon
