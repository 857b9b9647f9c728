#include "thermal/clocks/held_clock.h"

#include <algorithm>
#include <system_error>
#include <utility>

namespace ebbscale::thermal {
namespace {

// What a kernel may take to show a write; estimated.
constexpr std::chrono::milliseconds longest_lag{250};

}  // namespace

HeldClock::HeldClock(ClockDevice device) : device_(std::move(device)) {
  if (device_.is_adreno()) cap_watch_.emplace(device_.cap_file());
}

void HeldClock::look(Time now) {
  if (now < restore_due_) return;
  if (seen_) last_read_ = *seen_;
  // Before the read, or a value of ours could be taken for that of a write just after it.
  const bool cap_written = cap_watch_ && cap_watch_->take_writes();
  seen_ = device_.read();
  if (!original_ || !seen_) return;
  if (!device_.is_adreno()) return look_at_pinned(now);
  if (!cap_written && seen_->cap == last_read_.cap) return;
  ++counts_.overwritten;
  original_->cap = seen_->cap;
}

void HeldClock::look_at_pinned(Time now) {
  // What the files were last given, which they may yet come to show.
  ClockDevice::Limits& asked = written_ ? *written_ : last_read_;
  const bool new_cap = seen_->cap != last_read_.cap && seen_->cap != asked.cap;
  const bool new_floor = seen_->floor != last_read_.floor && seen_->floor != asked.floor;
  if (seen_->cap != last_read_.cap) passing_cap_mhz_.reset();
  if (!new_cap && !new_floor) {
    if (write_due_ && (seen_ == written_ || now >= *write_due_)) judge_write();
    return;
  }
  write_due_.reset();
  ++counts_.overwritten;

  // Newer kernels show the limits in force, so a thermal cap shows as the cap, and pulls the floor
  // down to it. It will pass by itself, and writing it back later would make it last.
  const double mhz = device_.mhz_of_cap(seen_->cap);
  const bool lifted = mhz == device_.top_mhz();
  const bool writers_floor = new_floor && (lifted || seen_->floor != seen_->cap);
  if (writers_floor) original_->floor = asked.floor = seen_->floor;
  if (!new_cap) return;
  if (writers_floor || lifted || device_.crossed(*seen_)) {
    original_->cap = asked.cap = seen_->cap;
  } else {
    passing_cap_mhz_ = mhz;
  }
}

bool HeldClock::can_take() const {
  if (!seen_) return false;
  return original_ || device_.is_adreno() || device_.mhz_of_cap(seen_->cap) == device_.top_mhz();
}

void HeldClock::take() {
  if (original_ || !seen_ || !can_take()) return;
  original_ = {seen_->cap, device_.is_adreno() ? std::nullopt : std::optional(seen_->floor)};
}

double HeldClock::cap_mhz() const {
  const double top_mhz = device_.top_mhz();
  double mhz = top_mhz;
  if (original_ || seen_) mhz = device_.mhz_of_cap(original_ ? original_->cap : seen_->cap);
  return std::min(
      {mhz, passing_cap_mhz_.value_or(top_mhz), device_.thermal_cap_mhz().value_or(top_mhz)});
}

std::optional<double> HeldClock::floor_mhz() const {
  if (original_ && original_->floor) return device_.mhz_of_floor(*original_->floor);
  if (seen_) return device_.mhz_of_floor(seen_->floor);
  return std::nullopt;
}

bool HeldClock::is_at(double mhz) const {
  return original_ && seen_ && !write_due_ && seen_ == device_.limits_for(mhz, *seen_);
}

void HeldClock::set(double mhz, Time now) {
  if (!original_ || !seen_ || write_due_ || now < restore_due_) return;
  mhz = std::max(mhz, floor_mhz().value_or(mhz));
  // An Adreno's thermal limit binds by itself.
  mhz = std::min({mhz, device_.mhz_of_cap(original_->cap), passing_cap_mhz_.value_or(mhz)});
  if (is_at(mhz)) return;
  written_ = device_.limits_for(mhz, *seen_);
  ++counts_.changes;
  try {
    device_.write(*seen_, *written_);
  } catch (const std::system_error&) {
    ++counts_.refused;
    seen_ = device_.read();
    throw;
  }
  if (cap_watch_) cap_watch_->take_writes();
  last_read_ = device_.is_adreno() ? *written_ : *seen_;
  seen_ = device_.read();
  write_due_ = now + longest_lag;
  if (seen_ == written_ || !device_.may_show_late()) judge_write();
}

void HeldClock::judge_write() {
  write_due_.reset();
  const bool kept = seen_ && written_ && device_.keeps(*written_, *seen_);
  if (!kept) ++counts_.refused;
  misses_ = kept ? 0 : misses_ + 1;
}

void HeldClock::release(Time now) {
  look(now);
  if (original_ && written_) {
    device_.restore(*original_);
    const auto shown = device_.read();
    seen_ = shown;
    if (original_->floor) seen_ = {original_->cap, *original_->floor};
    if (write_due_ || shown != seen_) restore_due_ = now + longest_lag;
  }
  original_.reset();
  written_.reset();
  passing_cap_mhz_.reset();
  write_due_.reset();
  misses_ = 0;
}

}  // namespace ebbscale::thermal
