#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "thermal/headroom.h"

namespace ebbscale::thermal {

// Android's thermal API, opened at run time: the library is absent elsewhere, and its functions
// came with Android 11 (status), 12 (headroom) and 15 (thresholds).
class AndroidThermal {
 public:
  struct State {
    std::optional<int> status;
    std::optional<double> headroom;
    Thresholds thresholds;
    std::string fault;  // empty if all is well, or there is no library
  };

  explicit AndroidThermal(const std::string& library = "libandroid.so");

  // Call once a second: Android may refuse faster callers, and forgets slower ones.
  State poll();

 private:
  struct Manager;
  struct Threshold {
    float headroom;
    int status;
  };

  void read_thresholds();

  std::unique_ptr<void, int (*)(void*)> library_;
  Manager* (*acquire_)();
  int (*status_)(Manager*);
  float (*headroom_)(Manager*, int forecast_s);
  int (*thresholds_)(Manager*, const Threshold**, std::size_t*);
  std::unique_ptr<Manager, void (*)(Manager*)> manager_;
  Thresholds known_;
  int polls_until_asking_ = 0;
};

}  // namespace ebbscale::thermal
