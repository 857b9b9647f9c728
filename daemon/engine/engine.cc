#include "daemon/engine/engine.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "daemon/boot_clock.h"
#include "daemon/engine/steered_frame.h"

namespace ebbscale::daemon {
namespace {

// With no stream open for this long, the frame memory goes back to the system.
constexpr std::chrono::seconds idle_time{5};

Clock::duration ticks(governor::Seconds time) {
  return std::chrono::duration_cast<Clock::duration>(time);
}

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

std::optional<Engine::StreamId> Engine::open(StreamSpec spec) {
  const std::scoped_lock lock(mutex_);
  if (streams_.size() >= max_streams) return std::nullopt;
  spec.job.stream = next_id_;
  streams_[next_id_].spec = std::make_shared<const StreamSpec>(std::move(spec));
  return next_id_++;
}

void Engine::submit(StreamId id, Pixels pixels, Receiver receiver) {
  const std::scoped_lock lock(mutex_);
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
  stream.jobs.push_back({std::move(pixels), std::move(receiver), arrival, !stream.last_arrival});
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
  auto rested = Clock::time_point::max();
  for (const auto& [id, stream] : streams_) {
    if (!stream.jobs.empty()) rested = std::min(rested, stream.rest_until);
  }
  if (rested != Clock::time_point::max()) {
    changed_.wait_until(lock, rested);
  } else if (!streams_.empty() || lane_.arena.activation_bytes() == 0) {
    changed_.wait(lock);
  } else if (changed_.wait_for(lock, idle_time) == std::cv_status::timeout) {
    lane_.arena.release();
  }
}

void Engine::run() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const auto id = least_served();
    if (!id) {
      wait_for_work(lock);
      continue;
    }
    Stream& stream = streams_.at(*id);
    const auto spec = stream.spec;
    const Job job = std::move(stream.jobs.front());
    stream.jobs.pop_front();
    served_level_ = stream.served;

    lock.unlock();
    Clock::time_point rest_until;
    const governor::Seconds start = since_boot();
    FrameResult result = process(*spec, job, rest_until);
    if (result.error.empty()) {
      log_.add(
          {*id, start, result.reason, result.skipped, result.outcome, std::move(result.batches)});
    }
    lock.lock();

    if (streams_.contains(*id)) {
      Stream& still_open = streams_.at(*id);
      still_open.served += result.outcome.gpu_time;
      still_open.rest_until = rest_until;
      if (result.skipped) still_open.last_drop = Clock::now();
    } else {
      heat_.end_stream(*id);
    }
    count(result);
    job.receiver(std::move(result));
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

FrameResult Engine::process(const StreamSpec& spec, const Job& job, Clock::time_point& rest_until) {
  const auto started = Clock::now();
  const governor::Seconds waited = started - job.arrival;
  // Only a live frame's deadline runs while it waits.
  const governor::Seconds spent = spec.job.live() ? waited : governor::Seconds(0);
  const governor::Seconds deadline = spec.job.deadline().value_or(governor::Seconds::max());
  if (spent >= deadline && !spec.job.pinned_exit && !job.first) {
    heat_.drop_frame();
    return {.reason = "it fell due before it could begin",
            .skipped = true,
            .outcome = {.waited = waited}};
  }
  try {
    const governor::Plan plan = heat_.begin_frame(spec.job, spent);
    FrameResult result{
        .reason = plan.reason, .skipped = plan.skip && !job.first, .outcome = {.waited = waited}};
    if (result.skipped) return result;
    rest_until = started + ticks(plan.period);
    result.pixels.resize(spec.format.doubled().bytes());
    Launcher::Frame frame(
        launcher_, lane_, spec.model->network, plan.exit, spec.format,
        {reinterpret_cast<const std::uint8_t*>(job.pixels->data()), job.pixels->size()},
        plan.gpu_mhz ? plan.gpu_mhz : heat_.gpu_mhz());
    governor::FrameOutcome& outcome = result.outcome;
    outcome =
        run_steered(frame, plan, heat_, started,
                    {reinterpret_cast<std::uint8_t*>(result.pixels.data()), result.pixels.size()});
    result.batches = frame.batches(started);
    outcome.waited = waited;
    outcome.total_time = waited + outcome.gpu_time;
    outcome.late = spent + outcome.gpu_time > deadline;
    if (outcome.exit != plan.exit) result.reason = "left at a milestone, for the deadline";
    heat_.end_frame(spec.job, outcome);
    return result;
  } catch (const std::exception& error) {
    heat_.end_frame(spec.job, std::nullopt);
    spdlog::warn("a frame failed: {}", error.what());
    return {.error = error.what()};
  }
}

}  // namespace ebbscale::daemon
