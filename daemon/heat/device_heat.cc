#include "daemon/heat/device_heat.h"

#include <ctime>

namespace ebbscale::daemon {
namespace {

using thermal::Seconds;

// Unlike std::chrono::steady_clock, this runs on while a phone sleeps, and cools.
Seconds since_boot() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

DeviceHeat::DeviceHeat(const Config& config, const thermal::DeviceProfile& profile,
                       governor::Job shown_job)
    : Heat({.policy = config.policy, .profile = profile.name},
           {.config_c = config.critical_c, .profile_c = profile.critical_c}, std::move(shown_job)),
      started_(since_boot()),
      device_(profile, config.sysfs_root) {
  sample();
  ticker_.emplace(Seconds(1), [this] { sample(); });
}

governor::Plan DeviceHeat::begin_frame(const governor::Job& job) {
  const std::scoped_lock lock(mutex_);
  return governor_.begin_frame(job, now());
}

void DeviceHeat::end_frame(const std::optional<governor::FrameOutcome>& outcome) {
  const std::scoped_lock lock(mutex_);
  if (outcome) governor_.end_frame(*outcome, now());
}

Seconds DeviceHeat::now() const { return since_boot() - started_; }

void DeviceHeat::sample() {
  std::unique_lock lock(mutex_);
  const bool busy = governor_.worked_since_sample();
  lock.unlock();  // a driver may take its time
  const thermal::Reading reading = device_.read(busy);
  lock.lock();
  governor_.observe(now(), reading);
  record(device_.report());
}

}  // namespace ebbscale::daemon
