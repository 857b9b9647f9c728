// The governor as the daemon's threads share it. The engine asks it for plans, RPCs ask it what it
// knows, and a subclass feeds it samples, from a real device or a simulated phone.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "daemon/clocks/clock_control.h"
#include "daemon/config.h"
#include "daemon/heat/history.h"
#include "daemon/heat/stand_in.h"
#include "governor/governor.h"
#include "thermal/sensors/device_sensors.h"

namespace ebbscale::daemon {

// What a run's records are of.
struct RunLabel {
  std::string policy;
  std::string profile;  // the device profile, or the simulated phone
  bool simulated = false;
};

class Heat {
 public:
  struct Snapshot {
    governor::Conditions conditions;
    governor::Plan next;
    thermal::SensorReport sensors;
    std::optional<governor::Outlook> outlook;
    std::string policy;  // the one in force
  };
  // Letting go of it brings the daemon's own policy back, if that has not happened yet.
  using StandingIn = std::unique_ptr<StandIn, std::function<void(StandIn*)>>;

  // Starts sampling, with the first sample taken. Snapshots and records show the plan for
  // `shown_job`. Throws thermal::ConfigError.
  static std::unique_ptr<Heat> start(const Config& config, governor::Job shown_job);
  virtual ~Heat() = default;

  // For the engine. None waits for a sensor. A frame that began and was not skipped must be ended;
  // one that failed has no outcome.
  virtual governor::Plan begin_frame(const governor::Job& job, thermal::Seconds waited) = 0;
  virtual void set_clock(std::uint64_t stream, double gpu_mhz) = 0;
  // The clock that is being set, as its driver shows it now.
  virtual std::optional<double> shown_mhz() const = 0;
  virtual void end_frame(const governor::Job& job,
                         const std::optional<governor::FrameOutcome>& outcome) = 0;
  // Their deadlines passed before they could begin.
  virtual void drop_frames(int count) = 0;
  virtual void end_stream(std::uint64_t stream) = 0;

  // From the next sample on. Null if there is one already.
  StandingIn admit(StandIn& stand_in);

  virtual ClockReport clocks() const = 0;
  // When the records' time was zero, since boot; and how much faster than life it runs.
  virtual thermal::Seconds started() const = 0;
  virtual double time_scale() const = 0;
  const RunLabel& label() const { return label_; }
  const History& history() const { return history_; }
  Snapshot snapshot() const;
  // As last sampled.
  std::optional<double> gpu_mhz() const;

 protected:
  Heat(RunLabel label, governor::CriticalSources sources, governor::PlannerSettings settings,
       governor::Job shown_job);

  // These need the mutex held.
  virtual thermal::Seconds now() const = 0;
  virtual void on_policy_change() = 0;
  // Adds the sample that the governor has just observed to the history, and logs what is new.
  void record(thermal::SensorReport sensors);

  mutable std::mutex mutex_;
  governor::PlannerSettings settings_;
  governor::Governor governor_;
  StandIn* coming_ = nullptr;    // until the next sample
  StandIn* stand_in_ = nullptr;  // while its policy is in force

 private:
  std::unique_ptr<governor::Policy> make_policy(const std::string& name);
  void dismiss_stand_in();
  void use_policy(const std::string& name, const char* when);

  RunLabel label_;
  governor::Job shown_job_;
  thermal::SensorReport sensors_;
  bool throttled_ = false;
  History history_;
};

}  // namespace ebbscale::daemon
