#pragma once

#include "thermal/reading.h"
#include "thermal/simulated/phone_spec.h"

namespace ebbscale::thermal {

// The least of each node's heat capacity over its conductance to its neighbours.
Seconds shortest_time_constant(const PerNode& r_k_per_w, const PerNode& c_j_per_k);

// Three heat capacities in a row, joined by resistances, the last to the air:
//   c[i] dT[i]/dt = watts[i] + (T[i-1] - T[i]) / r[i-1] - (T[i] - T[i+1]) / r[i]
class ThermalLadder {
 public:
  ThermalLadder(const PerNode& r_k_per_w, const PerNode& c_j_per_k, const PerNode& start_c);

  const PerNode& celsius() const { return celsius_; }
  Seconds longest_step() const { return longest_step_; }
  // One Runge-Kutta step, which is accurate up to longest_step().
  void step(Seconds time, const PerNode& watts, double ambient_c);

 private:
  PerNode r_k_per_w_;
  PerNode c_j_per_k_;
  PerNode celsius_;
  Seconds longest_step_;
};

}  // namespace ebbscale::thermal
