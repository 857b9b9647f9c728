// Seeded choices for property tests.
#pragma once

#include <cmath>
#include <initializer_list>
#include <random>

namespace ebbscale::tests {

class Dice {
 public:
  explicit Dice(int seed) : random_(seed) {}

  // Both ends can come up.
  int whole(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }
  double real(double least, double most) {
    return std::uniform_real_distribution(least, most)(random_);
  }
  // As likely in one decade as in the next.
  double magnitude(double least, double most) {
    return std::exp(real(std::log(least), std::log(most)));
  }
  bool chance(double probability) { return real(0, 1) < probability; }

  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[whole(0, static_cast<int>(choices.size()) - 1)];
  }

 private:
  std::mt19937 random_;
};

}  // namespace ebbscale::tests
