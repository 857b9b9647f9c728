// Degrees for each unit of load, by a fading regression of changes in one on changes in the other.
#pragma once

#include <algorithm>

namespace ebbscale::governor {

class LearntGain {
 public:
  // The guess counts as much as changes of load whose squares sum to `weight`. Feedback and other
  // apps can mislead the regression, so it stays within a factor of `range` of the guess.
  LearntGain(double guess_c, double weight, double range)
      : guess_c_(guess_c), weight_(weight), range_(range) {}

  void add(double load_change, double change_c) {
    load_squares_ += load_change * load_change - load_squares_ / memory;
    products_ += load_change * change_c - products_ / memory;
  }
  double celsius() const {
    return std::clamp((products_ + weight_ * guess_c_) / (load_squares_ + weight_),
                      guess_c_ / range_, guess_c_ * range_);
  }

 private:
  static constexpr double memory = 900;  // samples

  double guess_c_, weight_, range_;
  double load_squares_ = 0;
  double products_ = 0;
};

}  // namespace ebbscale::governor
