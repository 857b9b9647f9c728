#include "daemon/heat/heat.h"

#include <spdlog/fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <utility>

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
               policy, heat->snapshot().next.reason.text);
  return heat;
}

Heat::Heat(RunLabel label, governor::CriticalSources sources, governor::PlannerSettings settings,
           governor::Job shown_job)
    : settings_(std::move(settings)),
      governor_(make_policy(label.policy), sources),
      label_(std::move(label)),
      shown_job_(std::move(shown_job)) {}

// What one planner learns of the device's limits, the next one starts with.
std::unique_ptr<governor::Policy> Heat::make_policy(const std::string& name) {
  governor::PlannerSettings settings = settings_;
  settings.on_learning = [this](const governor::LearntLimits& limits) {
    settings_.learnt = limits;
    settings_.on_learning(limits);
  };
  return governor::make_policy(name, settings);
}

Heat::StandingIn Heat::admit(StandIn& stand_in) {
  const std::scoped_lock lock(mutex_);
  if (coming_ || stand_in_) return nullptr;
  coming_ = &stand_in;
  return {coming_, [this](const StandIn* own) {
            const std::scoped_lock ending(mutex_);
            if (coming_ == own) coming_ = nullptr;
            if (stand_in_ == own) dismiss_stand_in();
          }};
}

void Heat::dismiss_stand_in() {
  use_policy(label_.policy, "after");
  std::exchange(stand_in_, nullptr)->end();
}

void Heat::use_policy(const std::string& name, const char* when) {
  governor_.set_policy(make_policy(name));
  on_policy_change();
  spdlog::info("the policy is now {}, {} an experiment", name, when);
}

Heat::Snapshot Heat::snapshot() const {
  const std::scoped_lock lock(mutex_);
  const thermal::Seconds time = now();
  Snapshot snapshot{governor_.conditions(time), governor_.preview(shown_job_, time), sensors_,
                    governor_.outlook(), stand_in_ ? stand_in_->request().policy : label_.policy};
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
  if (stand_in_) second.stand_in_policy = stand_in_->request().policy;
  history_.add(second);
  if (coming_) {
    stand_in_ = std::exchange(coming_, nullptr);
    use_policy(stand_in_->request().policy, "for");
    second = governor_.take_record(shown_job_);  // the same readings, with none of the old frames
  }
  if (stand_in_ && !stand_in_->take(std::move(second))) dismiss_stand_in();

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
