#include "thermal/clocks/held_clock.h"

#include <algorithm>
#include <system_error>
#include <utility>

namespace ebbscale::thermal {

void HeldClock::look() {
  const auto before = std::exchange(seen_, device_.read());
  if (!original_ || !seen_ || seen_ == before) return;
  passing_cap_mhz_.reset();
  if (seen_ == written_) return;  // newer kernels show a write only after a moment
  ++counts_.overwritten;
  if (!before || seen_->cap == before->cap) return;

  // Newer kernels show devfreq's and cpufreq's limits in force, so a thermal cap pulls both down.
  // It will pass by itself, and writing it back later would make it last.
  const double mhz = device_.mhz_of_cap(seen_->cap);
  const bool lifted = mhz == device_.table_mhz().back();
  if (device_.is_adreno() || device_.crossed(*seen_) || lifted) {
    original_->cap = seen_->cap;
  } else {
    passing_cap_mhz_ = mhz;
  }
}

bool HeldClock::can_take() const {
  if (!seen_) return false;
  return original_ || device_.is_adreno() ||
         device_.mhz_of_cap(seen_->cap) == device_.table_mhz().back();
}

void HeldClock::take() {
  if (!original_ && can_take()) original_ = seen_;
}

double HeldClock::cap_mhz() const {
  const double top_mhz = device_.table_mhz().back();
  const auto& limits = original_ ? original_ : seen_;
  return std::min({limits ? device_.mhz_of_cap(limits->cap) : top_mhz,
                   passing_cap_mhz_.value_or(top_mhz),
                   device_.thermal_cap_mhz().value_or(top_mhz)});
}

bool HeldClock::is_at(double mhz) const { return original_ && seen_ == device_.pinned_at(mhz); }

bool HeldClock::set(double mhz) {
  if (!original_ || !seen_) return false;
  // An Adreno's thermal limit overrides the floor by itself.
  mhz = std::min({mhz, device_.mhz_of_cap(original_->cap), passing_cap_mhz_.value_or(mhz)});
  if (is_at(mhz)) return true;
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
  if (seen_ != written_) ++counts_.refused;
  return seen_ == written_;
}

void HeldClock::release() {
  look();
  if (original_ && written_) device_.restore(*original_);
  original_.reset();
  written_.reset();
  passing_cap_mhz_.reset();
}

}  // namespace ebbscale::thermal
