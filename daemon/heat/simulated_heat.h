#pragma once

#include <chrono>
#include <optional>

#include "daemon/heat/heat.h"
#include "daemon/ticker.h"
#include "governor/simulation/simulation.h"

namespace ebbscale::daemon {

// Runs a simulated phone at a multiple of real time. While real frames flow, the phone works
// through frames like them at its own modelled speed, so its heat does not depend on this
// machine's. A real frame gets the plan that the phone's next frame would. A stand-in's frames flow
// for exactly its own time, whatever real frames do.
class SimulatedHeat final : public Heat {
 public:
  SimulatedHeat(const Config& config, const thermal::PhoneSpec& phone, governor::Job shown_job);

  governor::Plan begin_frame(const governor::Job& job, thermal::Seconds waited) override;
  void end_frame(const governor::Job& job,
                 const std::optional<governor::FrameOutcome>& outcome) override;
  // The phone has frames, streams and a clock of its own.
  void set_clock(std::uint64_t /*stream*/, double /*gpu_mhz*/) override {}
  std::optional<double> shown_mhz() const override { return std::nullopt; }
  void drop_frames(int /*count*/) override {}
  void end_stream(std::uint64_t /*stream*/) override {}
  ClockReport clocks() const override { return {.note = "the phone's clock is simulated"}; }
  thermal::Seconds started() const override;
  double time_scale() const override { return time_scale_; }

 private:
  thermal::Seconds now() const override { return simulation_.phone().now(); }
  void on_policy_change() override {}
  void run_one_second();

  double time_scale_;
  governor::Simulation simulation_;
  std::optional<governor::Job> flowing_;  // the latest real frame's job, until frames stop
  std::chrono::steady_clock::time_point flowing_until_;
  std::optional<std::uint64_t> stand_in_stream_;  // the latest stand-in's
  std::optional<Ticker> ticker_;                  // last, so that it stops first
};

}  // namespace ebbscale::daemon
