#pragma once

#include <cstdint>
#include <optional>

#include "thermal/reading.h"
#include "thermal/simulated/gaussian.h"
#include "thermal/simulated/phone_spec.h"
#include "thermal/simulated/thermal_ladder.h"

namespace ebbscale::thermal {

// A phone in virtual time: it works through frames, heats, and is throttled by its OS.
class SimulatedPhone {
 public:
  struct FrameCost {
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
  // Takes the fastest clock that is not above `mhz`, after the phone's switching time.
  void request_gpu_mhz(double mhz);

  Seconds now() const { return now_; }
  bool busy() const { return gpu_left_ > Seconds(0) || cpu_left_ > Seconds(0); }
  // The phone must not be busy.
  void start_frame(double macs);
  // Lets time pass. If a frame ends first, stops there and returns its cost.
  std::optional<FrameCost> run_until(Seconds time);

  const Truth& truth() const { return truth_; }

 private:
  std::size_t step_at_most(double mhz) const;
  std::size_t cap() const;
  const ClockStep& clock() const;
  double skin_c() const;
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

  std::size_t chosen_step_;
  std::size_t requested_step_;
  Seconds switch_at_ = Seconds::max();

  // The frame's remaining work, in time at full speed.
  Seconds gpu_left_{};
  Seconds cpu_left_{};
  FrameCost cost_;
  Truth truth_;
};

}  // namespace ebbscale::thermal
