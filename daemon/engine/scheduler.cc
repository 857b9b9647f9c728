#include "daemon/engine/scheduler.h"

#include <algorithm>
#include <utility>

namespace ebbscale::daemon {

StreamId Scheduler::open(StreamSpec spec) {
  spec.job.stream = next_id_;
  queues_[next_id_].spec = std::make_shared<const StreamSpec>(std::move(spec));
  return next_id_++;
}

void Scheduler::add(StreamId id, Frame frame, Instant now) {
  Queue& queue = queues_.at(id);
  // A stream earns no credit by being idle.
  queue.served = std::max(queue.served, served_level_);
  Instant arrival = now;
  // A frame that comes on the heels of a dropped one was held up behind it, and is old too.
  if (const governor::Job& job = queue.spec->job; job.live() && queue.last_drop) {
    const auto period = ticks(governor::Seconds(1 / job.fps));
    if (now - *queue.last_drop < period / 4) arrival = std::min(now, *queue.last_arrival + period);
  }
  queue.frames.push_back({std::move(frame), arrival, !queue.last_arrival});
  queue.last_arrival = arrival;
}

std::optional<Scheduler::Turn> Scheduler::take_turn(Instant now) {
  Queue* least_served = nullptr;
  for (auto& [id, queue] : queues_) {
    if (queue.frames.empty() || queue.rest_until > now) continue;
    if (!least_served || queue.served < least_served->served) least_served = &queue;
  }
  if (!least_served) return std::nullopt;
  served_level_ = least_served->served;
  Turn turn{least_served->spec, std::move(least_served->frames.front())};
  least_served->frames.pop_front();
  return turn;
}

void Scheduler::end_turn(StreamId id, const FrameResult& result, Instant now) {
  if (!is_open(id)) return;
  Queue& queue = queues_.at(id);
  queue.served += result.outcome.gpu_time;
  queue.rest_until = result.rest_until;
  if (result.skipped) queue.last_drop = now;
}

Instant Scheduler::next_turn() const {
  Instant first = Instant::max();
  for (const auto& [id, queue] : queues_) {
    if (!queue.frames.empty()) first = std::min(first, queue.rest_until);
  }
  return first;
}

std::vector<Frame> Scheduler::take_all() {
  std::vector<Frame> frames;
  for (auto& [id, queue] : queues_) {
    for (WaitingFrame& waiting : std::exchange(queue.frames, {}))
      frames.push_back(std::move(waiting.frame));
  }
  return frames;
}

}  // namespace ebbscale::daemon
