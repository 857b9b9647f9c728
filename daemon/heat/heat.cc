#include "daemon/heat/heat.h"

#include <spdlog/spdlog.h>

#include "daemon/folders.h"
#include "daemon/heat/device_heat.h"
#include "daemon/heat/simulated_heat.h"
#include "governor/policies/by_name.h"

namespace ebbscale::daemon {

std::unique_ptr<Heat> Heat::start(const Config& config, governor::Job shown_job) {
  std::unique_ptr<Heat> heat;
  if (config.phone.empty()) {
    const auto profile =
        config.profile.empty()
            ? thermal::detect_device_profile(shipped_files() / "configs/devices", config.sysfs_root)
            : thermal::load_device_profile(config.profile);
    auto clocks = std::make_unique<ClockControl>(
        config, config.clock_devices.empty() ? profile.clock_devices : config.clock_devices);
    heat = std::make_unique<DeviceHeat>(config, profile, std::move(clocks), std::move(shown_job));
  } else {
    heat = std::make_unique<SimulatedHeat>(
        config, thermal::load_phone_spec(find_phone(config.phone)), std::move(shown_job));
  }
  const auto& [policy, profile, simulated] = heat->label();
  spdlog::info("{} {}, policy {}: {}", simulated ? "simulated phone" : "device profile", profile,
               policy, heat->snapshot().next.reason);
  return heat;
}

Heat::Heat(RunLabel label, governor::CriticalSources sources,
           const governor::PlannerSettings& settings, governor::Job shown_job)
    : governor_(governor::make_policy(label.policy, settings), sources),
      label_(std::move(label)),
      shown_job_(std::move(shown_job)) {}

Heat::Snapshot Heat::snapshot() const {
  const std::scoped_lock lock(mutex_);
  const thermal::Seconds time = now();
  Snapshot snapshot{governor_.conditions(time), governor_.preview(shown_job_, time), sensors_,
                    governor_.outlook()};
  if (governor_.stale(time)) snapshot.sensors = {.faults = {"reading the sensors has hung"}};
  return snapshot;
}

std::optional<double> Heat::gpu_mhz() const {
  const std::scoped_lock lock(mutex_);
  return governor_.conditions(now()).reading.gpu_mhz;
}

void Heat::record(thermal::SensorReport sensors) {
  governor::Record second = governor_.take_record(shown_job_);
  const bool throttled = second.conditions.reading.throttled.value_or(throttled_);
  history_.add(std::move(second));

  if (throttled != throttled_)
    spdlog::info("the OS {} throttling", throttled ? "is" : "has stopped");
  throttled_ = throttled;
  // By count, since a broken sensor may read something new each second.
  if (sensors.faults.size() > sensors_.faults.size()) {
    spdlog::warn("sensor fault: {}", fmt::join(sensors.faults, "; "));
  } else if (sensors.faults.empty() && !sensors_.faults.empty()) {
    spdlog::info("every sensor works again");
  }
  sensors_ = std::move(sensors);
}

}  // namespace ebbscale::daemon
