#include "daemon/engine/launch_feed.h"

#include <algorithm>
#include <cmath>

#include "kernels/network/launch_probe.h"

namespace ebbscale::daemon {
namespace {

using governor::Seconds;

// One batch runs while another waits, so that the device never idles.
constexpr Seconds longest_batch{0.004};
// Part of a launch has a multiple of this for each compute unit, so that all get equal work.
constexpr int unit_rows = 4;

}  // namespace

Seconds LaunchFeed::queued_time() const {
  Seconds time{};
  for (const Batch& batch : queued_) time += batch.expected;
  return time;
}

void LaunchFeed::fill(std::size_t launches) {
  while (pass_.enqueued() < launches && (queued_.size() < 2 || queued_time() < longest_batch)) {
    issue_batch(launches);
  }
}

void LaunchFeed::issue_batch(std::size_t launches) {
  const Instant first_enqueue = steady_clock::now();
  Seconds expected{};
  int pending = 0;
  for (bool ends = false; !ends;) {
    const std::size_t index = pass_.enqueued();
    const Seconds row_time = speeds_.row_time(pass_.launches()[index], family_);
    const Seconds whole = row_time * pass_.rows_left();
    if (pending > 0 && expected + whole > longest_batch) break;
    const double parts = std::max(std::ceil(whole / longest_batch), 1.0);
    const auto wanted = static_cast<int>(std::ceil(pass_.rows_left() / parts));

    const Instant began = steady_clock::now();
    const int rows = pass_.enqueue_rows(kernels::round_up(wanted, unit_rows * compute_units_));
    const double generation_us = kernels::Microseconds(steady_clock::now() - began).count();
    pieces_.push_back({index, rows, generation_us, {}});
    expected += row_time * rows;
    ++pending;
    ends = pass_.enqueued() == index || pass_.enqueued() == launches ||
           flush_plan_.flushes_after(static_cast<int>(index), pending, generation_us);
  }
  pass_.flush();
  flushes_.push_back({pending, first_enqueue, steady_clock::now()});
  queued_.push_back({pieces_.size(), pass_.enqueued(), expected});
}

std::chrono::nanoseconds LaunchFeed::wait(std::size_t launches) {
  Batch last{};
  do {
    last = queued_.front();
    queued_.pop_front();
  } while (last.launches < launches && queued_.size() > 1 && queued_time() > longest_batch / 2);
  const auto ended = pass_.wait_for(last.pieces);
  retire(last);
  return ended;
}

void LaunchFeed::retire_all() {
  if (!idle()) retire(queued_.back());
  queued_.clear();
}

void LaunchFeed::retire(const Batch& batch) {
  for (; retired_ < batch.pieces; ++retired_) {
    Piece& piece = pieces_[retired_];
    piece.execution = kernels::interval_of(pass_.events()[retired_]).length();
    speeds_.add(pass_.launches()[piece.launch], piece.rows, piece.execution);
  }
  done_ = batch.launches;
}

}  // namespace ebbscale::daemon
