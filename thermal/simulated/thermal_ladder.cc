#include "thermal/simulated/thermal_ladder.h"

#include <algorithm>

namespace ebbscale::thermal {
namespace {

// Also how late the simulated OS can be in noticing a threshold.
constexpr Seconds coarsest_step{0.05};

PerNode moved(PerNode celsius, const PerNode& c_per_s, double seconds) {
  for (std::size_t i = 0; i < celsius.size(); ++i) celsius[i] += c_per_s[i] * seconds;
  return celsius;
}

}  // namespace

Seconds shortest_time_constant(const PerNode& r_k_per_w, const PerNode& c_j_per_k) {
  const PerNode& r = r_k_per_w;
  return Seconds(std::min({c_j_per_k[0] * r[0], c_j_per_k[1] / (1 / r[0] + 1 / r[1]),
                           c_j_per_k[2] / (1 / r[1] + 1 / r[2])}));
}

ThermalLadder::ThermalLadder(const PerNode& r_k_per_w, const PerNode& c_j_per_k,
                             const PerNode& start_c)
    : r_k_per_w_(r_k_per_w),
      c_j_per_k_(c_j_per_k),
      celsius_(start_c),
      longest_step_(std::min(coarsest_step, shortest_time_constant(r_k_per_w, c_j_per_k) / 4)) {}

void ThermalLadder::step(Seconds time, const PerNode& watts, double ambient_c) {
  const auto c_per_s = [&](const PerNode& celsius) -> PerNode {
    const double die_to_board_w = (celsius[0] - celsius[1]) / r_k_per_w_[0];
    const double board_to_case_w = (celsius[1] - celsius[2]) / r_k_per_w_[1];
    const double case_to_air_w = (celsius[2] - ambient_c) / r_k_per_w_[2];
    return {(watts[0] - die_to_board_w) / c_j_per_k_[0],
            (watts[1] + die_to_board_w - board_to_case_w) / c_j_per_k_[1],
            (watts[2] + board_to_case_w - case_to_air_w) / c_j_per_k_[2]};
  };
  const double h = time.count();
  const PerNode k1 = c_per_s(celsius_);
  const PerNode k2 = c_per_s(moved(celsius_, k1, h / 2));
  const PerNode k3 = c_per_s(moved(celsius_, k2, h / 2));
  const PerNode k4 = c_per_s(moved(celsius_, k3, h));
  for (std::size_t i = 0; i < celsius_.size(); ++i) {
    celsius_[i] += h / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]);
  }
}

}  // namespace ebbscale::thermal
