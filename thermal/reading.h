// All that a policy may know of a phone's heat, whether the phone is real or simulated.
#pragma once

#include <chrono>
#include <optional>

#include "thermal/headroom.h"

namespace ebbscale::thermal {

// A duration, or a time counted from the start of a run.
using Seconds = std::chrono::duration<double>;

// The loss of the hottest sensor must not pass for cooling.
inline std::optional<double> with_doubt(std::optional<double> celsius,
                                        std::optional<double> doubt_c) {
  if (celsius) *celsius += doubt_c.value_or(0);
  return celsius;
}

// One sample. What the device does not have, or did not give, is empty.
struct Reading {
  std::optional<double> gpu_c;
  // The device has a GPU sensor, but none can be trusted now.
  bool gpu_lost = false;
  // Set while one of several GPU sensors is dropped: its lead over those that are left.
  std::optional<double> gpu_doubt_c;
  std::optional<double> skin_c;
  std::optional<double> skin_doubt_c;  // as for the GPU

  std::optional<double> headroom;           // higher is hotter; 1 is Android's SEVERE
  std::optional<double> throttle_headroom;  // the OS's threshold at which throttling starts
  std::optional<int> os_status;             // Android's, from 0 (NONE) to 6 (SHUTDOWN)

  std::optional<double> gpu_mhz;
  std::optional<double> gpu_cap_mhz;
  std::optional<double> gpu_floor_mhz;
  std::optional<bool> throttled;
  bool clock_refused = false;  // the daemon's writes to the clock do not take
  std::optional<bool> charging;
};

}  // namespace ebbscale::thermal
