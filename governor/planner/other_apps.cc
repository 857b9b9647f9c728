#include "governor/planner/other_apps.h"

#include <algorithm>
#include <cmath>

namespace ebbscale::governor {
namespace {

// A typical phone. The lead follows power with the die's lag and the board's.
constexpr Seconds die_lag{5}, board_lag{60}, case_lag{700};
constexpr double board_share = 0.4;
// Degrees of skin for each of lead: at once, and more as the case warms.
constexpr double quick_gain = 0.09, slow_gain = 0.48;

constexpr Seconds gain_window{10};

// The model is rough, and too little room costs frames where too much costs only depth.
constexpr double caution = 1.3;
// So that a game that has just ended does not hold a cool phone at exit 1.
constexpr double most_reserve_c = 5.5;
// In °C a second. The skin takes its time to show a burst that the die has shown already.
constexpr double fastest_fall = 0.01;

// Until the phone has been watched for a while, it is as if such a peak had been seen at the start.
constexpr double assumed_peak_c = 1.3;
// From the die's showing a change of power to the skin's forecast's showing it.
constexpr Seconds forecast_lag{12};
constexpr double lead_noise_c = 1.5;

constexpr Seconds usual_burst{300};
// A peak counts in full for half this time, and then fades.
constexpr Seconds memory{1800};
constexpr Seconds memory_step{10};

double approach(Seconds step, Seconds lag) { return 1 - std::exp(-step / lag); }

}  // namespace

void OtherApps::add(Seconds now, std::optional<double> lead_c, double load) {
  const Seconds step = recent_.empty() ? Seconds(0) : now - recent_.back().time;
  if (!lead_c || !std::isfinite(*lead_c)) {
    *this = {};
    return;
  }
  die_load_ += (load - die_load_) * approach(step, die_lag);
  board_load_ += (die_load_ - board_load_) * approach(step, board_lag);
  const Pair die{now, *lead_c, std::lerp(die_load_, board_load_, board_share)};
  if (recent_.empty()) {
    case_ = forecast_ = die;
    since_ = now;
  }
  const auto follow = [&](Pair& slower, Seconds lag) {
    slower.lead_c += (die.lead_c - slower.lead_c) * approach(step, lag);
    slower.load += (die.load - slower.load) * approach(step, lag);
  };
  follow(forecast_, forecast_lag);
  follow(case_, case_lag);
  recent_.push_back(die);
  while (now - recent_.front().time > gain_window) recent_.pop_front();
  gain_.add(die.load - recent_.front().load, die.lead_c - recent_.front().lead_c);

  const Pair skin{now, quick_gain * die.lead_c + slow_gain * case_.lead_c,
                  quick_gain * die.load + slow_gain * case_.load};
  if (past_.empty() || now - past_.back().time >= memory_step) past_.push_back(skin);
  while (now - past_.front().time > memory) past_.pop_front();
  reserve_c_ = std::max(std::min(caution * find_reserve_c(skin), most_reserve_c),
                        reserve_c_ - fastest_fall * step.count());
}

double OtherApps::find_reserve_c(const Pair& skin) const {
  const auto weight = [&](Seconds then) {
    return std::min(1.0, 2 - 2 * (skin.time - then) / memory);
  };
  const double rising_c = theirs_c(recent_.back()) - theirs_c(case_);
  double reserve_c = std::max({0.0, slow_gain * rising_c * approach(usual_burst, case_lag),
                               weight(since_) * assumed_peak_c});
  for (const Pair& then : past_) {
    reserve_c = std::max(reserve_c, weight(then.time) * (theirs_c(then) - theirs_c(skin)));
  }
  return reserve_c;
}

double OtherApps::unseen_load() const {
  if (recent_.empty()) return 0;
  return std::max(0.0, theirs_c(recent_.back()) - theirs_c(forecast_) - lead_noise_c) /
         gain_.celsius() / (1 - board_share);
}

}  // namespace ebbscale::governor
