// Each second: where the OS will throttle, and how much load stays short of that.
// Load is the GPU's busy share x (clock / top)^2, plus a little for the host's share of the work.
#pragma once

#include <limits>
#include <optional>

#include "governor/planner/gauge.h"
#include "governor/planner/settings.h"
#include "governor/policies/policy.h"

namespace ebbscale::governor {

// Three levels, so that noise alone changes no exit and skips no frame.
struct Budget {
  static constexpr double unlimited = std::numeric_limits<double>::infinity();

  double to_rise = unlimited;  // a deeper exit must fit this
  double to_stay = unlimited;  // the present one must fit this
  double at_most = unlimited;  // live frames are skipped to stay within this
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
  bool cooling_off() const { return cooling_.has_value(); }

 private:
  struct Limit {
    double celsius;
    std::string_view source;
  };
  // A spell of throttling, to be ended by cooling well below where it began.
  struct Cooling {
    Seconds since;
    double from_c;
    bool of_skin;
  };
  // A limit learnt from the cap that is in force, which may yet prove not to be for heat.
  struct Lesson {
    LearntLimits before;
    double onset_c;
    bool of_skin;
    int cool_samples = 0;  // in a row
  };

  std::optional<double> read_skin(const thermal::Reading& reading);
  std::optional<Limit> skin_limit() const;
  std::optional<Limit> gpu_limit() const;
  double lowest_gpu_c() const;
  void watch_throttling(Seconds now, bool throttled);
  void review_lesson();
  void keep(const LearntLimits& learnt);
  void bound(const Gauge& gauge, const Limit& limit, double scale, Seconds now);

  PlannerSettings settings_;
  Gauge skin_;
  Gauge gpu_;
  bool has_had_skin_ = false;
  bool skin_from_sensor_ = false;
  std::optional<double> severe_c_;  // what the skin reads at a headroom of 1
  std::optional<double> throttle_headroom_;
  std::optional<bool> throttled_;
  std::optional<Cooling> cooling_;
  std::optional<Lesson> lesson_;
  Budget budget_;
  std::optional<Outlook> outlook_;
};

}  // namespace ebbscale::governor
