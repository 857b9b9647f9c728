#include "daemon/clocks/clock_control.h"

#include <fnmatch.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <system_error>

namespace ebbscale::daemon {
namespace {

// Also how long a hung frame keeps the clocks.
constexpr std::chrono::seconds release_after{3};
constexpr std::chrono::seconds pause_time{30};
constexpr int most_misses = 20;

}  // namespace

ClockControl::ClockControl(const Config& config, const std::vector<std::string>& patterns)
    : journal_(config.kernels.state_dir, config.sysfs_root) {
  if (config.is_private) {
    note_ = "a private daemon writes no clocks";
    return;
  }
  try {
    if (journal_.recover() > 0) spdlog::info("restored the clocks that the last daemon left set");
    choose_devices(config, patterns);
  } catch (const std::system_error& error) {
    clocks_.clear();
    claims_.clear();
    note_ = std::string(error.what()) + "; run as root, or set clocks.control = false";
  }
  if (!note_.empty()) spdlog::info("not setting clocks: {}", note_);
}

void ClockControl::choose_devices(const Config& config, const std::vector<std::string>& patterns) {
  if (!config.control_clocks || config.policy != "planner") {
    note_ = config.control_clocks ? "this policy leaves them alone" : "clocks.control is false";
    return;
  }
  auto devices = thermal::ClockDevice::find_all(config.sysfs_root);
  for (const std::string& pattern :
       patterns.empty() ? std::vector<std::string>{"kgsl-3d0"} : patterns) {
    const auto fits = [&](const thermal::ClockDevice& device) {
      return fnmatch(pattern.c_str(), device.name().c_str(), 0) == 0;
    };
    if (std::ranges::none_of(devices, fits)) {
      clocks_.clear();
      note_ = patterns.empty() ? "there is no Adreno; name another device in clocks.devices"
                               : "no device with a table of clocks is named " + pattern;
      return;
    }
    for (const auto& device : devices) {
      if (fits(device)) clocks_.emplace_back(device);
    }
    std::erase_if(devices, fits);
  }
  for (const auto& clock : clocks_) {
    clock.device().require_writable();
    if (claims_.emplace_back(claim_clock(clock.device()))) continue;
    throw std::runtime_error("another daemon controls the clock of " + clock.device().name() +
                             "; stop it, or set clocks.control = false");
  }
}

std::vector<double> ClockControl::table_mhz() const {
  return clocks_.empty() ? std::vector<double>{} : clocks_.front().device().table_mhz();
}

std::optional<double> ClockControl::shown_mhz() const {
  return clocks_.empty() ? std::nullopt : clocks_.front().device().shown_mhz();
}

void ClockControl::set(double mhz) {
  const std::scoped_lock lock(mutex_);
  last_set_ = std::chrono::steady_clock::now();
  if (clocks_.empty() || last_set_ < paused_until_) return;
  const double share = mhz / clocks_.front().device().top_mhz();
  const auto mhz_of = [&](const thermal::HeldClock& clock) {
    return &clock == &clocks_.front() ? mhz : share * clock.device().top_mhz();
  };
  if (std::ranges::all_of(clocks_, [&](auto& clock) { return clock.is_at(mhz_of(clock)); })) return;
  for (auto& clock : clocks_) {
    clock.look(last_set_);
    clock.take();
  }
  if (!update_journal()) return pause("the journal cannot be written; check the state folder");
  try {
    for (auto& clock : clocks_) clock.set(mhz_of(clock), std::chrono::steady_clock::now());
    note_.clear();
    if (std::ranges::any_of(clocks_, [](auto& clock) { return clock.misses() >= most_misses; })) {
      pause("the driver does not keep what is written");
    }
  } catch (const std::system_error& error) {
    pause(error.what());
  }
}

void ClockControl::release() {
  const std::scoped_lock lock(mutex_);
  give_back();
}

void ClockControl::release_if_idle() {
  const std::scoped_lock lock(mutex_);
  if (std::chrono::steady_clock::now() - last_set_ > release_after) give_back();
}

void ClockControl::amend(thermal::Reading& reading) {
  const std::scoped_lock lock(mutex_);
  if (clocks_.empty()) return;
  for (auto& clock : clocks_) clock.look(std::chrono::steady_clock::now());
  update_journal();

  const thermal::HeldClock& first = clocks_.front();
  reading.gpu_cap_mhz = first.cap_mhz();
  if (const auto floor_mhz = first.floor_mhz()) {
    reading.gpu_floor_mhz = std::min(*floor_mhz, *reading.gpu_cap_mhz);
  }
  const bool capped = *reading.gpu_cap_mhz < first.device().top_mhz();
  if (!first.device().is_adreno())
    reading.throttled = capped || reading.os_status >= thermal::status_moderate;
  reading.clock_refused = std::chrono::steady_clock::now() < paused_until_ || !first.can_take();
}

ClockReport ClockControl::report() const {
  const std::scoped_lock lock(mutex_);
  ClockReport report{.note = note_, .held = !journalled_.empty()};
  for (const auto& clock : clocks_) {
    report.devices.push_back(clock.device().name());
    report.counts.changes += clock.counts().changes;
    report.counts.refused += clock.counts().refused;
    report.counts.overwritten += clock.counts().overwritten;
  }
  return report;
}

bool ClockControl::update_journal() {
  ClockJournal::Originals originals;
  for (const auto& clock : clocks_) {
    if (clock.original()) originals[clock.device().name()] = *clock.original();
  }
  if (originals != journalled_ && !journal_.write(originals)) return false;
  journalled_ = std::move(originals);
  return true;
}

// A clock that cannot be given back stays in the journal, and is tried again.
void ClockControl::give_back() {
  for (auto& clock : clocks_) {
    try {
      if (clock.original()) clock.release(std::chrono::steady_clock::now());
    } catch (const std::system_error& error) {
      const std::string note = std::string(error.what()) + ", to restore it; run ebbscaled restore";
      if (std::exchange(note_, note) != note) spdlog::warn("{}", note);
    }
  }
  update_journal();
}

void ClockControl::pause(const std::string& cause) {
  spdlog::warn("not setting clocks for {} s: {}", pause_time.count(), cause);
  note_ = cause;
  paused_until_ = std::chrono::steady_clock::now() + pause_time;
  give_back();
}

}  // namespace ebbscale::daemon
