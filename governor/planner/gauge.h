// Turns one temperature into the load that would hold it at a given level.
//
// forecast = filtered temperature + horizon x slope. The forecast answers a change of load within
// seconds, by `gain` degrees for each unit. So the load to aim for is the recent load, plus the
// room that is left over that gain. The air, other apps and the phone's mass all show in the slope,
// and need no model.
#pragma once

#include <deque>
#include <optional>

#include "governor/job.h"
#include "governor/planner/learnt_gain.h"
#include "thermal/slope.h"

namespace ebbscale::governor {

class Gauge {
 public:
  struct Tuning {
    Seconds window;      // of the fitted line; a noisy sensor gets a longer one
    Seconds horizon;     // of the forecast
    Seconds lag;         // from the work to this sensor's slope
    double gain_c;       // the first guess
    double quiet_c = 1;  // the noise that the window suits
  };

  explicit Gauge(const Tuning& tuning);

  // `load` is the mean since the last sample. A missing reading starts the filters afresh.
  void add(Seconds now, std::optional<double> celsius, double load);

  // The rest holds only while the last sample had a reading.
  bool working() const { return !points_.empty(); }
  double celsius() const { return points_.back().celsius; }
  double forecast_c() const { return celsius() + points_.back().rise_c; }
  double noise_c() const;  // the deviation of one reading
  double load() const { return points_.back().load; }
  double gain_c() const { return gain_.celsius(); }
  double load_for(double target_c) const { return load() + (target_c - forecast_c()) / gain_c(); }

 private:
  struct Point {
    Seconds time;
    double celsius;  // on the fitted line
    double rise_c;   // along it, over the horizon
    double load;     // filtered just as the slope is, so that the two belong together
  };

  void learn_gain();

  Tuning tuning_;
  thermal::Slope temperature_;
  thermal::Slope work_;
  double lagged_load_ = 0;
  double work_done_ = 0;
  int samples_ = 0;
  std::deque<Point> points_;  // of the last window
  double noise_variance_ = 0;
  LearntGain gain_;  // of the rise
};

}  // namespace ebbscale::governor
