// Policies are pure: readings and time come in as values, so the daemon and the simulator run the
// same code.
#pragma once

#include <optional>
#include <string_view>

#include "governor/critical_temperature.h"
#include "governor/frame.h"
#include "thermal/reading.h"

namespace ebbscale::governor {

// The last reading, and what has been worked out from it and those before.
struct Conditions {
  thermal::Reading reading;
  std::optional<double> slope_c_per_s;  // of the GPU's temperature
  std::optional<CriticalTemperature> critical;
};

// A policy's view of the temperature that leaves it the least room.
struct Outlook {
  double limit_c = 0;
  std::string_view source;  // of the limit
  double forecast_c = 0;
  double load = 0;
  std::optional<double> budget;  // empty while heat sets no bound
};

class Policy {
 public:
  virtual ~Policy() = default;
  // What the job's next frame would get.
  virtual Plan plan(const Job& job, const Conditions& conditions) const = 0;

  // The rest is for a policy that learns.
  virtual void observe(Seconds /*now*/, const thermal::Reading& /*reading*/) {}
  virtual Plan begin_frame(const Job& job, const Conditions& conditions, Seconds /*now*/,
                           Seconds /*waited*/) {
    return plan(job, conditions);
  }
  virtual void end_frame(const Job& /*job*/, const FrameOutcome& /*outcome*/, Seconds /*now*/) {}
  virtual void end_stream(std::uint64_t /*stream*/) {}
  virtual std::optional<Outlook> outlook() const { return std::nullopt; }
};

}  // namespace ebbscale::governor
