// A change of exit is visible, so a stream's exit falls at once, but rises only within a ration.
#pragma once

#include <algorithm>

#include "governor/job.h"

namespace ebbscale::governor {

class ExitRation {
 public:
  void earn(Seconds time) { credit_ = std::min(credit_ + changes_per_s * time.count(), most); }
  void spend(Seconds now) {
    credit_ = std::max(credit_ - 1, -most);
    last_change_ = now;
  }
  // It keeps one in hand for the fall.
  bool may_rise(Seconds now) const { return credit_ >= 2 && now - last_change_ >= shortest_stay; }
  // Pays for a few frames at a nearer exit and the way back, if it can. It may borrow, so that a
  // stall or two do not keep the stream down.
  bool pay_for_dip() {
    if (credit_ < 0) return false;
    credit_ -= 2;
    return true;
  }

 private:
  static constexpr double changes_per_s = 3.0 / 60;
  static constexpr double most = 3;
  static constexpr Seconds shortest_stay{8};

  double credit_ = 2;
  Seconds last_change_{};
};

}  // namespace ebbscale::governor
