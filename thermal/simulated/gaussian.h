#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>

namespace ebbscale::thermal {

// Standard normal numbers that are the same for a seed under every C++ library, which those of
// std::normal_distribution are not.
class Gaussian {
 public:
  explicit Gaussian(std::uint64_t seed) : bits_(seed) {}

  double operator()() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  // In (0, 1].
  double uniform() { return static_cast<double>((bits_() >> 11) + 1) * 0x1p-53; }

  std::mt19937_64 bits_;
};

}  // namespace ebbscale::thermal
