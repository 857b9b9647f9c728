// Each second: how much load stays short of the limits.
// Load is the GPU's busy share x (clock / top)^2, plus a little for the host's share of the work.
#pragma once

#include <array>
#include <limits>
#include <optional>

#include "governor/planner/gauge.h"
#include "governor/planner/limits.h"
#include "governor/planner/other_apps.h"
#include "governor/policies/policy.h"

namespace ebbscale::governor {

// Several levels, so that noise alone changes no exit and skips no frame.
struct Budget {
  static constexpr double unlimited = std::numeric_limits<double>::infinity();

  double to_rise = unlimited;  // a deeper exit must fit this
  double to_stay = unlimited;  // the present one must fit this
  double to_run = unlimited;   // batch work is slowed to stay within this, and much skipping too
  double at_most = unlimited;  // any live frames are skipped to stay within this
  Cause cause = Cause::heat;   // of the first two

  Budget each(auto change) const {
    return {change(to_rise), change(to_stay), change(to_run), change(at_most), cause};
  }
};

class HeatBudget {
 public:
  explicit HeatBudget(const PlannerSettings& settings);

  // `load` is the mean since the last sample.
  void observe(Seconds now, const thermal::Reading& reading, double load);

  const Budget& budget() const { return budget_; }
  // Empty if no temperature with a limit is being read.
  const std::optional<Outlook>& outlook() const { return outlook_; }
  // Whether this reading lacks a temperature that a limit rests on.
  bool lacks_gpu(const thermal::Reading& reading) const;
  bool lacks_skin(const thermal::Reading& reading) const;

 private:
  // A spell of throttling, to be ended by cooling well below where it began.
  struct Cooling {
    Seconds since;
    double from_c;
    Part part;
  };

  const Gauge& gauge_of(Part part) const { return part == Part::skin ? skin_ : gpu_; }
  std::optional<Limit> limit_of(Part part) const;
  double room_if_to_blame_c(Part part) const;
  void watch_throttling(Seconds now, bool throttled);
  void bound(Part part, const Limit& limit, Seconds now);

  Limits limits_;
  Gauge skin_;
  Gauge gpu_;
  OtherApps other_apps_;
  bool has_had_skin_ = false;
  bool skin_from_sensor_ = false;
  std::optional<bool> throttled_;
  std::optional<Cooling> cooling_;
  std::array<Seconds, 2> may_skip_until_{};  // by Part
  Budget budget_;
  std::optional<Outlook> outlook_;
};

}  // namespace ebbscale::governor
