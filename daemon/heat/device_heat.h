#pragma once

#include <optional>

#include "daemon/heat/heat.h"
#include "daemon/ticker.h"

namespace ebbscale::daemon {

// Samples a real device once a second.
class DeviceHeat final : public Heat {
 public:
  DeviceHeat(const Config& config, const thermal::DeviceProfile& profile,
             std::unique_ptr<ClockControl> clocks, governor::Job shown_job);

  governor::Plan begin_frame(const governor::Job& job, thermal::Seconds waited) override;
  void end_frame(const governor::Job& job,
                 const std::optional<governor::FrameOutcome>& outcome) override;
  void set_clock(std::uint64_t stream, double gpu_mhz) override;
  std::optional<double> shown_mhz() const override { return clocks_->shown_mhz(); }
  void drop_frames(int count) override;
  void end_stream(std::uint64_t stream) override;
  ClockReport clocks() const override { return clocks_->report(); }
  thermal::Seconds started() const override { return started_; }
  double time_scale() const override { return 1; }

 private:
  thermal::Seconds now() const override;
  void on_policy_change() override { clocks_->release(); }
  void sample();

  thermal::Seconds started_;
  thermal::DeviceSensors device_;
  std::unique_ptr<ClockControl> clocks_;
  // Last, so that they stop first. The clocks have their own, since a sensor may hang the other.
  std::optional<Ticker> ticker_;
  Ticker idle_ticker_{thermal::Seconds(1), [this] { clocks_->release_if_idle(); }};
};

}  // namespace ebbscale::daemon
