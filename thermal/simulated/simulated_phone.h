#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "thermal/reading.h"
#include "thermal/simulated/gaussian.h"
#include "thermal/simulated/phone_spec.h"
#include "thermal/simulated/thermal_ladder.h"

namespace ebbscale::thermal {

// A phone in virtual time: it works through frames, heats, and is throttled by its OS.
class SimulatedPhone {
 public:
  struct FrameCost {
    Seconds lead{};  // the CPU's work before the GPU could begin
    Seconds gpu_time{};
    double joules = 0;       // of the busy GPU and CPU, without idle power
    bool throttled = false;  // when the GPU finished
  };
  // What really happened, free of sensor noise. For judging a policy, never for feeding one.
  struct Truth {
    double peak_skin_c = 0;
    Seconds throttled{};
    int throttle_events = 0;
    std::optional<Seconds> first_throttle;
  };

  SimulatedPhone(PhoneSpec spec, std::uint64_t seed);

  // What a real phone offers too.
  Reading read();
  std::vector<double> clocks_mhz() const;  // slowest first
  // Takes the fastest clock that is not above `mhz`, after the phone's switching time.
  void request_gpu_mhz(double mhz);

  Seconds now() const { return now_; }
  double gpu_mhz() const { return clock().mhz; }
  bool busy() const { return gpu_left_ > Seconds(0) || cpu_left_ > Seconds(0) || more_; }
  // The phone must not be busy. Give the frame its first work next.
  void start_frame(std::int64_t pixels = 0);
  // One stretch of the GPU's work. If `more` is to come, it ends at a milestone.
  void add_work(double macs, bool more = false);
  bool at_milestone() const { return more_ && gpu_left_ <= Seconds(0); }
  const FrameCost& frame_so_far() const { return cost_; }
  // Lets time pass, but stops at a milestone, or at a frame's end, and then returns its cost.
  std::optional<FrameCost> run_until(Seconds time);

  // Puts each node that is below its starting temperature back there, unless the die's is above
  // `most_die_c`.
  void warm_to_start(double most_die_c);

  const Truth& truth() const { return truth_; }

 private:
  std::size_t step_at_most(double mhz) const;
  std::size_t cap() const;
  std::size_t step() const { return std::min(chosen_step_, cap()); }
  const ClockStep& clock() const { return spec_.gpu.steps[step()]; }
  double skin_c() const;
  int os_status() const;
  double jitter_factor();
  void run_steadily(Seconds limit);
  void watch_skin();

  PhoneSpec spec_;
  ThermalLadder ladder_;
  // Apart, so that every policy meets the same sensor noise, whatever frames it runs.
  Gaussian sensor_noise_;
  Gaussian work_noise_;
  Seconds now_{};
  bool throttled_ = false;

  std::vector<double> slowdowns_;  // of each clock against the top one
  std::size_t chosen_step_;
  std::size_t requested_step_;
  Seconds switch_at_ = Seconds::max();

  // The frame's remaining work, in time at full speed.
  Seconds gpu_left_{};
  Seconds cpu_left_{};
  Seconds overlap_{};  // the last part of the CPU's, which the GPU need not wait for
  bool more_ = false;
  double frame_factor_ = 1;
  FrameCost cost_;
  Truth truth_;
};

}  // namespace ebbscale::thermal
