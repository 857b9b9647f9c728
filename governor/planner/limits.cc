#include "governor/planner/limits.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ebbscale::governor {
namespace {

// What is assumed where the device does not say.
constexpr double usual_throttle_headroom = 0.85;
constexpr double lowest_assumed_c = 39;
// Of the GPU's trip point: where a phone throttles, and where the die does by itself.
constexpr double share_without_skin = 0.85;
constexpr double share_with_skin = 0.97;
// No OS throttles for heat below these.
constexpr double lowest_skin_c = 35;
constexpr double lowest_gpu_c = 60;

constexpr double agreement_c = 1;
constexpr double least_cooling_c = 0.5;
constexpr Seconds onset_memory{3600};
constexpr double headroom_memory = 30;  // samples; some systems report it that late

Limit lowered(const Limit& limit, std::optional<double> learnt_c, std::string_view source) {
  const bool binds = learnt_c && *learnt_c >= limit.lowest_c && *learnt_c < limit.celsius;
  return binds ? Limit{*learnt_c, source, limit.lowest_c} : limit;
}

}  // namespace

std::optional<double> Limits::observe(Seconds now, const thermal::Reading& reading) {
  if (now > settings_.learnt.until) settings_.learnt = {};
  if (reading.throttle_headroom) throttle_headroom_ = reading.throttle_headroom;
  const auto skin_c = thermal::with_doubt(reading.skin_c, reading.skin_doubt_c);
  knows_skin_ = skin_c || reading.headroom;
  if (!reading.headroom) return skin_c;
  if (!skin_c) return celsius_at(*reading.headroom);

  const double severe_c = thermal::severe_c_from(*skin_c, *reading.headroom);
  severe_c_ = severe_c_ ? *severe_c_ + (severe_c - *severe_c_) / headroom_memory : severe_c;
  return skin_c;
}

double Limits::celsius_at(double headroom) const {
  return thermal::skin_c_at(headroom, severe_c_.value_or(thermal::usual_severe_c));
}

std::optional<Limit> Limits::of(Part part) const {
  return part == Part::skin ? skin_limit() : gpu_limit();
}

Limit Limits::skin_limit() const {
  // A user who sets a limit has accepted whatever the OS does below it.
  if (const auto celsius = settings_.skin_limit_c) {
    return {*celsius, "skin, from the config", *celsius};
  }
  const double assumed_c =
      std::min(std::max(celsius_at(usual_throttle_headroom), lowest_assumed_c), celsius_at(1));
  const Limit limit = throttle_headroom_ ? Limit{celsius_at(*throttle_headroom_),
                                                 "skin, from Android's threshold", lowest_skin_c}
                                         : Limit{assumed_c, "skin, assumed", lowest_skin_c};
  return lowered(limit, settings_.learnt.skin_c, "skin, learnt");
}

// Where nothing tells of the skin, the die stands in for it, and may be far from its own trip point
// when the OS throttles.
std::optional<Limit> Limits::gpu_limit() const {
  if (!settings_.critical_c) return std::nullopt;
  const double near_trip_c = *settings_.critical_c * share_without_skin;
  const Limit limit{knows_skin_ ? *settings_.critical_c * share_with_skin : near_trip_c,
                    "GPU, from its critical temperature",
                    std::max(lowest_gpu_c, knows_skin_ ? near_trip_c : 0)};
  return lowered(limit, settings_.learnt.gpu_c, "GPU, learnt");
}

void Limits::note_temperature(Part part, double celsius) {
  if (auto& last = last_onsets_[static_cast<int>(part)]) {
    last->cooled_since |= celsius < last->celsius - least_cooling_c * scale_of(part);
  }
}

void Limits::note_onset(Seconds now, Part part, double celsius) {
  const auto last = std::exchange(last_onsets_[static_cast<int>(part)], Onset{now, celsius});
  if (!last || !last->cooled_since || now - last->time > onset_memory) return;
  if (std::abs(celsius - last->celsius) > agreement_c * scale_of(part)) return;
  LearntLimits& learnt = settings_.learnt;
  (part == Part::skin ? learnt.skin_c : learnt.gpu_c) = std::min(celsius, last->celsius);
  learnt.until = now + LearntLimits::lifetime;
  if (settings_.on_learning) settings_.on_learning(learnt);
}

}  // namespace ebbscale::governor
