#include "daemon/engine/engine.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "daemon/heat/job.h"

namespace ebbscale::daemon {
namespace {

// With no stream open for this long, the frame memory goes back to the system.
constexpr std::chrono::seconds idle_time{5};

}  // namespace

Engine::Engine(kernels::Lane lane, Launcher& launcher, Heat& heat)
    : lane_(std::move(lane)), launcher_(launcher), heat_(heat), thread_(&Engine::run, this) {}

Engine::~Engine() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

std::optional<Engine::StreamId> Engine::open(const StreamSpec& spec) {
  const std::scoped_lock lock(mutex_);
  if (streams_.size() >= max_streams) return std::nullopt;
  streams_[next_id_].spec = spec;
  return next_id_++;
}

void Engine::submit(StreamId id, std::string pixels, Receiver receiver) {
  const std::scoped_lock lock(mutex_);
  Stream& stream = streams_.at(id);
  // A stream earns no credit by being idle.
  stream.served = std::max(stream.served, served_level_);
  stream.jobs.push_back({std::move(pixels), std::move(receiver), Clock::now()});
  changed_.notify_one();
}

void Engine::close(StreamId stream) {
  const std::scoped_lock lock(mutex_);
  streams_.erase(stream);
  changed_.notify_one();
}

EngineCounts Engine::counts() const {
  const std::scoped_lock lock(mutex_);
  return {static_cast<int>(streams_.size()), frames_by_exit_};
}

std::optional<Engine::StreamId> Engine::least_served() const {
  std::optional<StreamId> best;
  for (const auto& [id, stream] : streams_) {
    if (!stream.jobs.empty() && (!best || stream.served < streams_.at(*best).served)) best = id;
  }
  return best;
}

void Engine::run() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const auto id = least_served();
    if (!id) {
      if (!streams_.empty() || lane_.arena.activation_bytes() == 0) {
        changed_.wait(lock);
      } else if (changed_.wait_for(lock, idle_time) == std::cv_status::timeout) {
        lane_.arena.release();
      }
      continue;
    }
    Stream& stream = streams_.at(*id);
    const StreamSpec spec = stream.spec;
    const Job job = std::move(stream.jobs.front());
    stream.jobs.pop_front();
    served_level_ = stream.served;

    lock.unlock();
    FrameResult result = process(spec, job);
    lock.lock();

    if (streams_.contains(*id)) streams_.at(*id).served += result.gpu_time;
    if (result.error.empty()) {
      frames_by_exit_.resize(std::max<std::size_t>(frames_by_exit_.size(), result.plan.exit));
      ++frames_by_exit_[result.plan.exit - 1];
    }
    job.receiver(std::move(result));
  }
}

FrameResult Engine::process(const StreamSpec& spec, const Job& job) {
  try {
    const auto started = Clock::now();
    const auto pixels = std::int64_t{spec.format.width} * spec.format.height;
    FrameResult result{
        .plan = heat_.begin_frame(job_of(spec.model->graph(), pixels, spec.pinned_exit)),
        .queue_time = started - job.submitted};
    Launcher::Frame frame(
        launcher_, lane_, spec.model->network, result.plan.exit, spec.format,
        {reinterpret_cast<const std::uint8_t*>(job.pixels.data()), job.pixels.size()},
        result.plan.gpu_mhz ? result.plan.gpu_mhz : heat_.snapshot().conditions.reading.gpu_mhz);
    frame.issue(frame.pass().remaining());
    result.pixels.resize(spec.format.doubled().bytes());
    frame.finish({reinterpret_cast<std::uint8_t*>(result.pixels.data()), result.pixels.size()});
    result.gpu_time = Clock::now() - started;
    heat_.end_frame({{.exit = result.plan.exit,
                      .gpu_time = result.gpu_time,
                      .total_time = result.queue_time + result.gpu_time}});
    return result;
  } catch (const std::exception& error) {
    heat_.end_frame(std::nullopt);
    spdlog::warn("a frame failed: {}", error.what());
    return {.error = error.what()};
  }
}

}  // namespace ebbscale::daemon
