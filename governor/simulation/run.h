#pragma once

#include <vector>

#include "governor/governor.h"
#include "governor/simulation/score.h"

namespace ebbscale::governor {

struct Run {
  Summary summary;
  std::vector<Record> trace;  // one a second, from second 0
};

// Runs one job on a phone that has not run before. The same phone and seed give the same run.
Run simulate(thermal::SimulatedPhone phone, Governor governor, const Job& job, Seconds duration);

}  // namespace ebbscale::governor
