#include "governor/planner/heat_budget.h"

#include <algorithm>
#include <utility>

namespace ebbscale::governor {
namespace {

constexpr Gauge::Tuning skin_tuning{
    .window = Seconds(20), .horizon = Seconds(30), .lag = Seconds(4), .gain_c = 3};
constexpr Gauge::Tuning gpu_tuning{
    .window = Seconds(8), .horizon = Seconds(5), .lag = Seconds(0.5), .gain_c = 25};

// Distances below the limit, for the skin. The die swings further, so its own are larger.
constexpr double gpu_scale = 5;
constexpr double unbounded_c = 3;  // with more room than this, heat sets no bound
struct Margin {
  double celsius;
  double deviations;  // of the sensor's noise, on top
};
constexpr Margin to_rise{0.35, 2};
constexpr Margin to_stay{0.25, 2};
constexpr Margin to_skip{0.2, 0.5};
constexpr double most_noise_c = 0.3;
constexpr double skip_zone_c = 0.85;  // no frame is skipped further from the limit than this
constexpr double cool_off_c = 3.5;    // an OS lets go some degrees below where it began
constexpr double believable_c = 8;    // a cap that comes with more room than this is not for heat
constexpr double let_go_c = 5;        // nor is one that stays on this far below where it began

constexpr Seconds skip_to_cool_after{300};
constexpr Seconds give_up_cooling_after{900};
// A die cools in seconds, but the skin that it may stand in for takes minutes. Counted in samples,
// since the OS does not look at the cap while the phone sleeps.
constexpr int let_go_within = 300;

// What is assumed where the device does not say.
constexpr double usual_throttle_headroom = 0.85;
constexpr double usual_severe_c = 45;
// Of the GPU's trip point: where a phone throttles, and where the die does by itself.
constexpr double share_without_skin = 0.85;
constexpr double share_with_skin = 0.97;
// No OS throttles for heat below these. A cap there is a battery saver's, or the like.
constexpr double lowest_skin_limit_c = 35;
constexpr double lowest_gpu_limit_c = 60;

constexpr double headroom_memory = 30;  // samples; some systems report it that late

}  // namespace

HeatBudget::HeatBudget(const PlannerSettings& settings)
    : settings_(settings), skin_(skin_tuning), gpu_(gpu_tuning) {}

void HeatBudget::observe(Seconds now, const thermal::Reading& reading, double load) {
  // The skin's two sources differ by an offset, which would read as a slope.
  const bool from_sensor = reading.skin_c.has_value();
  if (std::exchange(skin_from_sensor_, from_sensor) != from_sensor) skin_.add(now, {}, load);
  skin_.add(now, read_skin(reading), load);
  has_had_skin_ |= skin_.working();
  gpu_.add(now, thermal::with_doubt(reading.gpu_c, reading.gpu_doubt_c), load);
  if (reading.throttled.has_value()) {
    watch_throttling(now, *reading.throttled);
    review_lesson();
  }

  budget_ = {};
  outlook_.reset();
  if (const auto limit = skin_limit()) bound(skin_, *limit, 1, now);
  if (const auto limit = gpu_limit()) bound(gpu_, *limit, gpu_scale, now);
}

bool HeatBudget::lacks_gpu(const thermal::Reading& reading) const {
  return reading.gpu_lost && settings_.critical_c;
}

bool HeatBudget::lacks_skin(const thermal::Reading& reading) const {
  return has_had_skin_ && !reading.skin_c && !reading.headroom;
}

// The skin's sensor, or else what Android's headroom says that the sensor would read.
std::optional<double> HeatBudget::read_skin(const thermal::Reading& reading) {
  if (reading.throttle_headroom) throttle_headroom_ = reading.throttle_headroom;
  const auto skin_c = thermal::with_doubt(reading.skin_c, reading.skin_doubt_c);
  if (!reading.headroom) return skin_c;

  const double below_severe_c = (1 - *reading.headroom) * thermal::headroom_span_c;
  if (!skin_c) return severe_c_.value_or(usual_severe_c) - below_severe_c;
  const double severe_c = *skin_c + below_severe_c;
  severe_c_ = severe_c_ ? *severe_c_ + (severe_c - *severe_c_) / headroom_memory : severe_c;
  return skin_c;
}

std::optional<HeatBudget::Limit> HeatBudget::skin_limit() const {
  if (!skin_.working()) return std::nullopt;
  const double headroom = throttle_headroom_.value_or(usual_throttle_headroom);
  Limit limit{severe_c_.value_or(usual_severe_c) - (1 - headroom) * thermal::headroom_span_c,
              throttle_headroom_ ? "skin, from Android's threshold" : "skin, assumed"};
  const auto& [configured_c, learnt_c] = std::pair(settings_.skin_limit_c, settings_.learnt.skin_c);
  if (configured_c && (!throttle_headroom_ || *configured_c < limit.celsius)) {
    limit = {*configured_c, "skin, from the config"};
  }
  if (learnt_c && *learnt_c >= lowest_skin_limit_c && *learnt_c < limit.celsius) {
    limit = {*learnt_c, "skin, learnt"};
  }
  return limit;
}

std::optional<HeatBudget::Limit> HeatBudget::gpu_limit() const {
  if (!gpu_.working() || !settings_.critical_c) return std::nullopt;
  const double celsius =
      *settings_.critical_c * (skin_.working() ? share_with_skin : share_without_skin);
  const auto learnt_c = settings_.learnt.gpu_c;
  if (learnt_c && *learnt_c >= lowest_gpu_c() && *learnt_c < celsius) {
    return Limit{*learnt_c, "GPU, learnt"};
  }
  return Limit{celsius, "GPU, from its critical temperature"};
}

// The least that a GPU's limit is believed to be. Where nothing tells of the skin, the die stands
// in for it, and may be far from its own trip point when the OS throttles.
double HeatBudget::lowest_gpu_c() const {
  const double near_trip_c = settings_.critical_c.value_or(0) * share_without_skin;
  return std::max(lowest_gpu_limit_c, skin_.working() ? near_trip_c : 0);
}

void HeatBudget::watch_throttling(Seconds now, bool throttled) {
  const std::optional<bool> before = std::exchange(throttled_, throttled);
  if (!throttled || (cooling_ && now - cooling_->since > give_up_cooling_after)) cooling_.reset();
  if (!throttled || before == true) return;

  // Of the parts that are warm enough to be the cause, the one with the least room is taken for it.
  const auto room_of = [](const Gauge& part, const std::optional<Limit>& limit, double lowest_c) {
    const bool warm = limit && part.celsius() >= std::min(lowest_c, limit->celsius);
    return warm ? limit->celsius - part.celsius() : Budget::unlimited;
  };
  const auto skin = skin_limit();
  const auto gpu = gpu_limit();
  const double skin_room_c = room_of(skin_, skin, lowest_skin_limit_c);
  const double gpu_room_c = room_of(gpu_, gpu, lowest_gpu_c()) / gpu_scale;
  const bool of_skin = skin_room_c <= gpu_room_c;
  const double room_c = std::min(skin_room_c, gpu_room_c);
  if (room_c > believable_c) return;
  const Gauge& gauge = of_skin ? skin_ : gpu_;

  // Only an onset that was seen, under our own load and while heating, tells where the limit is.
  const bool early = before == false && room_c > 0 && gauge.load() > 0.01 &&
                     gauge.forecast_c() > gauge.celsius() - to_stay.celsius;
  if (early) {
    lesson_ = {settings_.learnt, gauge.celsius(), of_skin};
    LearntLimits learnt = settings_.learnt;
    (of_skin ? learnt.skin_c : learnt.gpu_c) = gauge.celsius();
    keep(learnt);
  }
  if (early || room_c < cool_off_c) {
    const double limit_c = (of_skin ? skin : gpu)->celsius;
    cooling_ = {now, std::min(gauge.celsius(), limit_c), of_skin};
  }
}

// A battery saver may cap a phone that happens to be warm. Its cap then outlasts the heat.
void HeatBudget::review_lesson() {
  if (throttled_ == false) lesson_.reset();
  if (!lesson_) return;
  const Gauge& gauge = lesson_->of_skin ? skin_ : gpu_;
  const double cool_c = lesson_->onset_c - let_go_c * (lesson_->of_skin ? 1 : gpu_scale);
  const bool cool = gauge.working() && gauge.celsius() <= cool_c;
  lesson_->cool_samples = cool ? lesson_->cool_samples + 1 : 0;
  if (lesson_->cool_samples < let_go_within) return;
  keep(lesson_->before);
  lesson_.reset();
  cooling_.reset();
}

void HeatBudget::keep(const LearntLimits& learnt) {
  settings_.learnt = learnt;
  if (settings_.on_learning) settings_.on_learning(learnt);
}

void HeatBudget::bound(const Gauge& gauge, const Limit& limit, double scale, Seconds now) {
  const bool cooling = cooling_ && cooling_->of_skin == (&gauge == &skin_);
  const double ceiling_c = cooling ? cooling_->from_c - cool_off_c * scale : limit.celsius;
  const double noise_c = std::min(gauge.noise_c(), most_noise_c * scale);
  const auto load_below = [&](double top_c, const Margin& margin) {
    return gauge.load_for(top_c - margin.celsius * scale - margin.deviations * noise_c);
  };

  Budget own;
  if (gauge.forecast_c() > ceiling_c - unbounded_c * scale) {
    own.to_rise = load_below(ceiling_c, to_rise);
    own.to_stay = load_below(ceiling_c, to_stay);
    if (cooling && now - cooling_->since > skip_to_cool_after) {
      own.at_most = load_below(ceiling_c, to_skip);
    } else if (gauge.celsius() > limit.celsius - skip_zone_c * scale + noise_c) {
      own.at_most = load_below(limit.celsius, to_skip);
    }
  }
  if (!outlook_ || own.to_stay < budget_.to_stay) {
    outlook_ = {limit.celsius, limit.source, gauge.forecast_c(), gauge.load()};
    if (own.to_stay < Budget::unlimited) outlook_->budget = std::max(own.to_stay, 0.0);
  }
  budget_ = {std::min(budget_.to_rise, own.to_rise), std::min(budget_.to_stay, own.to_stay),
             std::min(budget_.at_most, own.at_most)};
}

}  // namespace ebbscale::governor
