// The room to keep under the skin's limit for other apps' heat.
//
// The die's lead over the skin follows all the power that the chip draws, within seconds. What our
// own load does not explain of it is other apps'. A rough model of a phone's body turns that into
// degrees of skin, and reserve = their recent or coming peak - their part now.
#pragma once

#include <deque>
#include <optional>

#include "governor/job.h"
#include "governor/planner/learnt_gain.h"

namespace ebbscale::governor {

class OtherApps {
 public:
  // `load` is the mean since the last sample. A missing lead starts the filters afresh.
  void add(Seconds now, std::optional<double> lead_c, double load);
  double reserve_c() const { return reserve_c_; }
  // What they have just added, in our units of load, and the skin's forecast has yet to show.
  double unseen_load() const;

 private:
  // The measured lead, and our load put through the same filters. They stay apart, so that the
  // past can be read again with a better gain.
  struct Pair {
    Seconds time;
    double lead_c;
    double load;
  };

  double theirs_c(const Pair& pair) const { return pair.lead_c - gain_.celsius() * pair.load; }
  double find_reserve_c(const Pair& skin) const;

  double die_load_ = 0, board_load_ = 0;
  std::deque<Pair> recent_;   // as the die shows them
  Pair forecast_{}, case_{};  // the same, lagged
  Seconds since_{};
  std::deque<Pair> past_;  // as the skin does
  // Of the lead. The guess counts about as much as one change of exit.
  LearntGain gain_{/*guess_c=*/55, /*weight=*/0.05, /*range=*/4};
  double reserve_c_ = 0;
};

}  // namespace ebbscale::governor
