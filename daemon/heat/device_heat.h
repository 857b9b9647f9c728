#pragma once

#include <optional>

#include "daemon/heat/heat.h"
#include "daemon/heat/ticker.h"

namespace ebbscale::daemon {

// Samples a real device once a second.
class DeviceHeat final : public Heat {
 public:
  DeviceHeat(const Config& config, const thermal::DeviceProfile& profile, governor::Job shown_job);

  governor::Plan begin_frame(const governor::Job& job) override;
  void end_frame(const std::optional<governor::FrameOutcome>& outcome) override;

 private:
  thermal::Seconds now() const override;
  void sample();

  thermal::Seconds started_;
  thermal::DeviceSensors device_;
  std::optional<Ticker> ticker_;  // last, so that it stops first
};

}  // namespace ebbscale::daemon
