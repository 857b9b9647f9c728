#include "daemon/engine/scheduler.h"

#include <algorithm>
#include <utility>

namespace ebbscale::daemon {
namespace {

using governor::Seconds;

constexpr double least_batch_share = 0.1;
constexpr Seconds most_owed{0.02};

}  // namespace

StreamId Scheduler::open(StreamSpec spec) {
  spec.job.stream = next_id_;
  queues_[next_id_].spec = std::make_shared<const StreamSpec>(std::move(spec));
  return next_id_++;
}

void Scheduler::add(StreamId id, Frame frame, Instant now) {
  Queue& queue = queues_.at(id);
  const governor::Job& job = queue.spec->job;
  // A stream earns no credit by being idle.
  queue.served = std::max(queue.served, served_levels_[job.live()]);
  const Instant arrival =
      job.live() ? queue.due_times.date(now, frame.due, Seconds(1 / job.fps)) : now;
  queue.frames.push_back({std::move(frame), arrival, !std::exchange(queue.has_had_frames, true)});
}

std::optional<Scheduler::Turn> Scheduler::take_turn(bool live, Instant now) {
  Queue* least_served = nullptr;
  for (auto& [id, queue] : queues_) {
    if (queue.spec->job.live() != live || queue.frames.empty() || queue.rest_until > now) continue;
    if (!least_served || queue.served < least_served->served) least_served = &queue;
  }
  if (!least_served) return std::nullopt;
  served_levels_[live] = least_served->served;
  Turn turn{least_served->spec, std::move(least_served->frames.front())};
  least_served->frames.pop_front();
  return turn;
}

void Scheduler::end_turn(StreamId id, const FrameResult& result, Instant now) {
  if (!is_open(id)) return;
  Queue& queue = queues_.at(id);
  queue.served += result.outcome.gpu_time;
  queue.rest_until = result.rest_until;
  if (result.skipped) queue.due_times.note_drop(now);
}

void Scheduler::share_time(bool live, Seconds time) {
  owed_to_batch_ += time * (least_batch_share - (live ? 0 : 1));
  owed_to_batch_ = std::max(owed_to_batch_, Seconds(0));
}

bool Scheduler::batch_is_starved() const { return owed_to_batch_ > most_owed; }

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
