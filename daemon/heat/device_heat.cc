#include "daemon/heat/device_heat.h"

#include "daemon/boot_clock.h"
#include "daemon/heat/limits_file.h"

namespace ebbscale::daemon {
namespace {

using thermal::Seconds;

governor::PlannerSettings settings_for(const Config& config, const thermal::DeviceProfile& profile,
                                       const ClockControl& clocks) {
  auto settings = config.planner_settings(clocks.table_mhz());
  if (!settings.critical_c) settings.critical_c = profile.critical_c;
  keep_learnt_limits(settings, config.kernels.state_dir,
                     profile.name + '\n' + weakly_canonical(config.sysfs_root).string());
  return settings;
}

}  // namespace

DeviceHeat::DeviceHeat(const Config& config, const thermal::DeviceProfile& profile,
                       std::unique_ptr<ClockControl> clocks, governor::Job shown_job)
    : Heat({.policy = config.policy, .profile = profile.name},
           {.config_c = config.critical_c, .profile_c = profile.critical_c},
           settings_for(config, profile, *clocks), std::move(shown_job)),
      started_(since_boot()),
      device_(profile, config.sysfs_root),
      clocks_(std::move(clocks)) {
  sample();
  ticker_.emplace(Seconds(1), [this] { sample(); });
}

governor::Plan DeviceHeat::begin_frame(const governor::Job& job, Seconds waited) {
  const std::scoped_lock lock(mutex_);
  return governor_.begin_frame(job, now(), waited);
}

// The next policy may be one that leaves the clocks alone.
void DeviceHeat::set_clock(std::uint64_t stream, double gpu_mhz) {
  const std::scoped_lock lock(mutex_);
  if (governor_.plan_stands(stream)) clocks_->set(gpu_mhz);
}

void DeviceHeat::end_frame(const governor::Job& job,
                           const std::optional<governor::FrameOutcome>& outcome) {
  if (!outcome) return clocks_->release();
  const std::scoped_lock lock(mutex_);
  governor_.end_frame(job, *outcome, now());
}

void DeviceHeat::drop_frames(int count) {
  const std::scoped_lock lock(mutex_);
  governor_.drop_frames(count);
}

void DeviceHeat::end_stream(std::uint64_t stream) {
  const std::scoped_lock lock(mutex_);
  governor_.end_stream(stream);
}

Seconds DeviceHeat::now() const { return since_boot() - started_; }

void DeviceHeat::sample() {
  std::unique_lock lock(mutex_);
  const bool busy = governor_.worked_since_sample();
  lock.unlock();  // a driver may take its time
  thermal::Reading reading = device_.read(busy, history().read_lately());
  clocks_->amend(reading);
  lock.lock();
  governor_.observe(now(), reading);
  record(device_.report());
}

}  // namespace ebbscale::daemon
