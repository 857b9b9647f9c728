#include "thermal/clocks/held_clock.h"

#include <algorithm>
#include <system_error>
#include <utility>

namespace ebbscale::thermal {
namespace {

// What a kernel may take to show a write; estimated.
constexpr std::chrono::milliseconds longest_lag{250};

}  // namespace

void HeldClock::look(Time now) {
  if (now < restore_due_) return;
  if (seen_) last_read_ = *seen_;
  seen_ = device_.read();
  if (!original_ || !seen_) return;
  const ClockDevice::Limits& before = last_read_;
  if (seen_ != before) passing_cap_mhz_.reset();
  if (write_due_ && written_) {
    const bool own_cap = seen_->cap == before.cap || seen_->cap == written_->cap;
    if (own_cap) {
      if (seen_ == written_ || now >= *write_due_) judge_write();
      return;
    }
    write_due_.reset();
  }
  if (seen_ == before || seen_ == written_) return;
  ++counts_.overwritten;
  if (seen_->cap == before.cap) return;

  // Newer kernels show devfreq's and cpufreq's limits in force, so a thermal cap pulls both down.
  // It will pass by itself, and writing it back later would make it last.
  const double mhz = device_.mhz_of_cap(seen_->cap);
  const bool lifted = mhz == device_.top_mhz();
  if (device_.is_adreno() || device_.crossed(*seen_) || lifted) {
    original_->cap = seen_->cap;
  } else {
    passing_cap_mhz_ = mhz;
  }
}

bool HeldClock::can_take() const {
  if (!seen_) return false;
  return original_ || device_.is_adreno() || device_.mhz_of_cap(seen_->cap) == device_.top_mhz();
}

void HeldClock::take() {
  if (!original_ && can_take()) original_ = seen_;
}

double HeldClock::cap_mhz() const {
  const double top_mhz = device_.top_mhz();
  const auto& limits = original_ ? original_ : seen_;
  return std::min({limits ? device_.mhz_of_cap(limits->cap) : top_mhz,
                   passing_cap_mhz_.value_or(top_mhz),
                   device_.thermal_cap_mhz().value_or(top_mhz)});
}

bool HeldClock::is_at(double mhz) const {
  return original_ && !write_due_ && seen_ == device_.pinned_at(mhz);
}

void HeldClock::set(double mhz, Time now) {
  if (!original_ || !seen_ || write_due_ || now < restore_due_) return;
  // An Adreno's thermal limit overrides the floor by itself.
  mhz = std::min({mhz, device_.mhz_of_cap(original_->cap), passing_cap_mhz_.value_or(mhz)});
  if (is_at(mhz)) return;
  written_ = device_.pinned_at(mhz);
  ++counts_.changes;
  try {
    device_.write(*seen_, *written_);
  } catch (const std::system_error&) {
    ++counts_.refused;
    seen_ = device_.read();
    throw;
  }
  seen_ = device_.read();
  write_due_ = now + longest_lag;
  if (seen_ == written_ || !device_.may_show_late()) judge_write();
}

void HeldClock::judge_write() {
  write_due_.reset();
  if (seen_ != written_) ++counts_.refused;
  misses_ = seen_ == written_ ? 0 : misses_ + 1;
}

void HeldClock::release(Time now) {
  look(now);
  if (original_ && written_) {
    device_.restore(*original_);
    seen_ = original_;
    const bool shown = !write_due_ && device_.read() == original_;
    if (!shown && device_.may_show_late()) restore_due_ = now + longest_lag;
  }
  original_.reset();
  written_.reset();
  passing_cap_mhz_.reset();
  write_due_.reset();
  misses_ = 0;
}

}  // namespace ebbscale::thermal
