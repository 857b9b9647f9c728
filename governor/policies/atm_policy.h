#pragma once

#include <vector>

#include "governor/policies/policy.h"

namespace ebbscale::governor {

// The temperatures at which a model moves to a cheaper exit: one fewer than it has exits, evenly
// from 60% to 80% of the critical temperature. A lone boundary lies midway.
std::vector<double> exit_boundaries_c(double critical_c, int exits);

// Adaptive thermal management: one exit cheaper for each boundary that the GPU's temperature has
// passed, and one deeper again while it is not rising.
class AtmPolicy final : public Policy {
 public:
  Plan plan(const Job& job, const Conditions& conditions) const override;
};

}  // namespace ebbscale::governor
