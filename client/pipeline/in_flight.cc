#include "client/pipeline/in_flight.h"

#include <algorithm>

#include "client/system/interrupt.h"

namespace ebbscale::client {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

Instant now() { return std::chrono::steady_clock::now(); }

}  // namespace

std::optional<InFlight::Pushed> InFlight::push(Source::Item item, Instant due, Seconds patience) {
  constexpr Seconds interrupt_check{0.1};
  std::unique_lock lock(mutex_);
  while (!abandoned_ && !interrupted() && now() < due && !(eager_ && unanswered_.empty())) {
    changed_.wait_for(lock, std::min(due - now(), interrupt_check));
  }
  Seconds held{};
  if (full()) {
    const Instant since = now();
    changed_.wait(lock, [&] { return abandoned_ || !full(); });
    if (unanswered_.empty()) held = now() - std::max(since, last_answer_);
  }
  if (std::holds_alternative<Frame>(item) && was_stopped()) held = std::max(held, now() - due);
  held = std::min(held, now() - due);
  if (abandoned_) return std::nullopt;
  Entry& entry = entries_.emplace_back(Entry{std::move(item), {.due = due + held, .sent = now()}});
  if (std::holds_alternative<Frame>(entry.item)) {
    ++frames_;
    if (entry.trip.sent - entry.trip.due > patience) {
      entry.trip.skipped = true;
      entry.reply.set_skipped(true);
      entry.reply.set_reason_code(v1::REASON_OVERDUE);
    } else {
      unanswered_.push_back(&entry);
    }
  }
  changed_.notify_all();
  return Pushed{held, entry.trip.skipped};
}

void InFlight::end() {
  const std::lock_guard lock(mutex_);
  ended_ = true;
  changed_.notify_all();
}

bool InFlight::await_reply() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return abandoned_ || ended_ || !unanswered_.empty(); });
  return !abandoned_ && !unanswered_.empty();
}

void InFlight::answer(Answer answer) {
  auto& [reply, picture, link_bytes] = answer;
  const std::lock_guard lock(mutex_);
  Entry& entry = *unanswered_.front();
  unanswered_.pop_front();
  last_answer_ = entry.trip.received = now();
  entry.trip.in_daemon = Milliseconds(reply.total_ms());
  entry.trip.on_device = Milliseconds(reply.gpu_ms());
  entry.trip.bytes = static_cast<std::int64_t>(link_bytes);
  entry.trip.skipped = reply.skipped();
  if (!reply.skipped()) entry.picture = std::move(picture);
  entry.reply = std::move(reply);
  changed_.notify_all();
}

bool InFlight::first_is_ready() const {
  return !entries_.empty() && (unanswered_.empty() || unanswered_.front() != &entries_.front());
}

std::optional<InFlight::Entry> InFlight::pop() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock,
                [&] { return first_is_ready() || abandoned_ || (ended_ && entries_.empty()); });
  if (!first_is_ready()) return std::nullopt;
  Entry entry = std::move(entries_.front());
  entries_.pop_front();
  frames_ -= std::holds_alternative<Frame>(entry.item);
  changed_.notify_all();
  return entry;
}

void InFlight::abandon() {
  const std::lock_guard lock(mutex_);
  abandoned_ = true;
  changed_.notify_all();
}

}  // namespace ebbscale::client
