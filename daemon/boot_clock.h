#pragma once

#include <chrono>
#include <ctime>

namespace ebbscale::daemon {

// Unlike std::chrono::steady_clock, this runs on while a phone sleeps, and cools.
inline std::chrono::duration<double> since_boot() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace ebbscale::daemon
