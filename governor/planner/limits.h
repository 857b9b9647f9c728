// The temperatures at which the OS will throttle: configured, reported, assumed or learnt.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "governor/planner/settings.h"

namespace ebbscale::governor {

enum class Part { skin, gpu };

// Distances from a limit are given for the skin. The die swings further, so its own are larger.
constexpr double scale_of(Part part) { return part == Part::gpu ? 5 : 1; }

struct Limit {
  double celsius;
  std::string_view source;
  double lowest_c;  // below this, a cap on the clock is not for this part's heat
};

class Limits {
 public:
  explicit Limits(PlannerSettings settings) : settings_(std::move(settings)) {}

  // Returns the skin's temperature: its sensor's, or else what Android's headroom says that the
  // sensor would read.
  std::optional<double> observe(Seconds now, const thermal::Reading& reading);
  // Empty if nothing says where that part's limit lies.
  std::optional<Limit> of(Part part) const;
  // The OS began to throttle under our load, short of the limit. Two such that agree lower it, if
  // the part has cooled between them: else they may be any two caps on a steady phone.
  void note_onset(Seconds now, Part part, double celsius);
  void note_temperature(Part part, double celsius);

 private:
  struct Onset {
    Seconds time;
    double celsius;
    bool cooled_since = false;
  };

  Limit skin_limit() const;
  std::optional<Limit> gpu_limit() const;
  double celsius_at(double headroom) const;

  PlannerSettings settings_;
  bool knows_skin_ = false;
  std::optional<double> severe_c_;  // what the skin reads at a headroom of 1
  std::optional<double> throttle_headroom_;
  std::array<std::optional<Onset>, 2> last_onsets_;  // by Part
};

}  // namespace ebbscale::governor
