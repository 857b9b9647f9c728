#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "daemon/heat/history.h"

namespace ebbscale::daemon {

// One run of an experiment: a policy that stands in for the daemon's own, from one sample to a
// later one. Heat runs it, so that it ends on time whatever its client does.
struct Trial {
  std::string policy;
  governor::Job job;
  thermal::Seconds duration{};
  double cooled_to_c = 0;

  std::optional<thermal::Seconds> start;  // Heat's own
  History records;                        // their times count from the start
  std::atomic<bool> over = false;         // set after the last record is added
};

}  // namespace ebbscale::daemon
