#include "daemon/engine/engine.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>

#include "daemon/boot_clock.h"

namespace ebbscale::daemon {
namespace {

// With no stream open for this long, the frame memory goes back to the system.
constexpr std::chrono::seconds idle_time{5};

// What a frame could take on the slowest device that is worth using.
governor::Seconds slowest_time(const StreamSpec& spec) {
  const double macs_per_second = spec.model->network.family().name() == "plain" ? 1e8 : 1e9;
  const int exit = spec.job.pinned_exit.value_or(spec.job.deepest_exit());
  return governor::Seconds(spec.job.exits[exit - 1].macs_per_pixel *
                           static_cast<double>(spec.job.pixels) / macs_per_second);
}

}  // namespace

Engine::Engine(kernels::Lane lane, Launcher& launcher, Heat& heat, governor::Seconds hang_timeout)
    : batch_{std::move(lane)},
      live_{kernels::Lane(batch_.lane.device, batch_.lane.arena.budget_bytes())},
      workshop_{launcher, heat, batch_.lane.device.info().compute_units},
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

std::optional<StreamId> Engine::open(StreamSpec spec) {
  const std::scoped_lock lock(mutex_);
  if (scheduler_.open_streams() >= max_streams) return std::nullopt;
  return scheduler_.open(std::move(spec));
}

StreamId Engine::reopen(StreamId id, StreamSpec spec) {
  const std::scoped_lock lock(mutex_);
  scheduler_.close(id);
  changed_.notify_one();
  return scheduler_.open(std::move(spec));
}

void Engine::submit(StreamId id, Frame frame) {
  const std::scoped_lock lock(mutex_);
  if (!hang_.empty()) return frame.receiver({.error = hang_});
  scheduler_.add(id, std::move(frame), steady_clock::now());
  changed_.notify_one();
}

void Engine::close(StreamId id) {
  const std::scoped_lock lock(mutex_);
  scheduler_.close(id);
  changed_.notify_one();
}

EngineCounts Engine::counts() const {
  const std::scoped_lock lock(mutex_);
  EngineCounts counts = counts_;
  counts.streams = scheduler_.open_streams();
  return counts;
}

std::string Engine::fault() const {
  const std::scoped_lock lock(mutex_);
  return hang_.empty() && failure_ ? "a frame failed: " + failure_->cause : hang_;
}

std::optional<StreamId> Engine::closed_stream() const {
  for (const auto& [id, stream] : streams_) {
    const bool working = batch_.work && batch_.work->spec->job.stream == id;
    if (!scheduler_.is_open(id) && !working) return id;
  }
  return std::nullopt;
}

void Engine::wait_for_work(Lock& lock) {
  const Instant due =
      std::min(failure_ ? failure_->check_at : Instant::max(), scheduler_.next_turn());
  const std::size_t held =
      batch_.lane.arena.activation_bytes() + live_.lane.arena.activation_bytes();
  if (due != Instant::max()) {
    changed_.wait_until(lock, due);
  } else if (scheduler_.open_streams() > 0 || held == 0) {
    changed_.wait(lock);
  } else if (changed_.wait_for(lock, idle_time) == std::cv_status::timeout) {
    watched(lock, {}, [&] {
      for (Kind* kind : {&batch_, &live_}) kind->lane.arena.release();
    });
  }
}

// Whatever calls the driver does so in here.
void Engine::watched(Lock& lock, governor::Seconds slowest, const std::function<void()>& work) {
  lock.unlock();
  watchdog_.begin(slowest);
  work();
  watchdog_.end();
  lock.lock();
  if (!std::exchange(hang_, "").empty()) spdlog::info("the GPU answers again");
}

void Engine::run() {
  Lock lock(mutex_);
  while (!stopping_) {
    if (const auto id = closed_stream()) {
      watched(lock, {}, [&] { streams_.erase(*id); });
    } else if (failure_ && failure_->check_at <= steady_clock::now()) {
      check_device(lock);
    } else if (!(has_work(batch_) && scheduler_.batch_is_starved()) && has_work(live_)) {
      pause_batch(lock);
      while (live_.work) step(lock, live_);
    } else if (batch_.work) {
      step(lock, batch_);
    } else {
      wait_for_work(lock);
    }
  }
  pause_batch(lock);
  watched(lock, {}, [&] { streams_.clear(); });
}

// Takes the next frame of that kind, if none has begun.
bool Engine::has_work(Kind& kind) {
  if (kind.work) return true;
  auto turn = scheduler_.take_turn(&kind == &live_, steady_clock::now());
  if (!turn) return false;
  auto receiver = std::move(turn->waiting.frame.receiver);
  kind.work = {turn->spec, std::move(turn->waiting), std::move(receiver)};
  return true;
}

void Engine::pause_batch(Lock& lock) {
  if (!batch_.work || !batch_.work->start) return;
  const StreamSpec& spec = *batch_.work->spec;
  watched(lock, slowest_time(spec), [&] { streams_.at(spec.job.stream).pause(); });
}

void Engine::step(Lock& lock, Kind& kind) {
  Work& work = *kind.work;
  const StreamSpec& spec = *work.spec;
  const governor::Seconds began = since_boot();
  if (!work.start) work.start = began;
  std::optional<FrameResult> result;
  watched(lock, slowest_time(spec), [&] {
    Stream& stream =
        streams_.try_emplace(spec.job.stream, spec, kind.lane, workshop_).first->second;
    result = stream.step(work.waiting);
  });
  if (batch_.work) scheduler_.share_time(spec.job.live(), since_boot() - began);
  if (!result) return;
  deliver(work, *std::move(result));
  kind.work.reset();
}

void Engine::deliver(const Work& work, FrameResult result) {
  const StreamId id = work.spec->job.stream;
  if (result.error.empty()) {
    log_.add({id, work.start.value_or(since_boot()), result.reason, result.skipped, result.outcome,
              result.paused, std::move(result.batches)});
    if (!result.skipped) failure_.reset();
  } else if (!failure_) {
    failure_ = {result.error, work.spec->model, steady_clock::now() + ticks(hang_timeout_)};
  }
  scheduler_.end_turn(id, result, steady_clock::now());
  if (!work.receiver) return;
  count(result, work.waiting.frame.skipped_before);
  work.receiver(std::move(result));
}

// A failure may have been the frame's own, or it may have cost the context.
void Engine::check_device(Lock& lock) {
  const Failure failure = *failure_;
  watched(lock, {}, [&] {
    try {
      kernels::Session(live_.lane, failure.model->network, {1, 1})
          .upscale(1, std::array<std::uint8_t, 1>{});
    } catch (const std::runtime_error&) {
      give_up_on_the_gpu(failure.cause);
    }
  });
  failure_.reset();
}

void Engine::fail_every_frame(const std::string& cause) {
  spdlog::warn("{}", cause);
  workshop_.heat.end_frame({}, std::nullopt);
  const std::scoped_lock lock(mutex_);
  hang_ = cause;
  for (Kind* kind : {&batch_, &live_}) {
    if (!kind->work || !kind->work->receiver) continue;
    std::exchange(kind->work->receiver, nullptr)({.error = cause});
  }
  for (const Frame& frame : scheduler_.take_all()) frame.receiver({.error = cause});
}

void Engine::count(const FrameResult& result, int skipped_before) {
  counts_.late += skipped_before + (result.skipped || result.outcome.late);
  counts_.skipped += skipped_before + result.skipped;
  if (result.skipped || !result.error.empty()) return;
  auto& by_exit = counts_.frames_by_exit;
  by_exit.resize(std::max<std::size_t>(by_exit.size(), result.outcome.exit));
  ++by_exit[result.outcome.exit - 1];
}

}  // namespace ebbscale::daemon
