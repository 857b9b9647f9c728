#include "governor/planner/heat_budget.h"

#include <algorithm>
#include <utility>

namespace ebbscale::governor {
namespace {

constexpr Gauge::Tuning skin_tuning{
    .window = Seconds(20), .horizon = Seconds(30), .lag = Seconds(4), .gain_c = 3, .quiet_c = 0.08};
constexpr Gauge::Tuning gpu_tuning{
    .window = Seconds(8), .horizon = Seconds(5), .lag = Seconds(0.5), .gain_c = 25};

// Distances below the limit.
constexpr double unbounded_c = 3;  // with more room than this, heat sets no bound
constexpr double unbounded_beyond_reserve_c = 1.5;
struct Margin {
  double celsius;
  double deviations;  // of the sensor's noise, on top
};
constexpr Margin to_rise{0.35, 2};
constexpr Margin to_stay{0.25, 2};
constexpr Margin to_run{0.6, 1.2};
constexpr Margin to_skip{0.25, 0.6};
constexpr double most_noise_c = 0.3;
constexpr double skip_zone_c = 0.85;  // no frame is skipped until the limit is this near
constexpr double cool_off_c = 3.5;    // an OS lets go some degrees below where it began
// For the first burst of other apps' heat, which comes unannounced.
constexpr double least_reserve_c = 0.5;

constexpr Seconds skip_zone_lasts{60};  // so that noise does not end it
constexpr Seconds give_up_cooling_after{900};
constexpr double least_load = 0.01;

}  // namespace

HeatBudget::HeatBudget(const PlannerSettings& settings)
    : limits_(settings), skin_(skin_tuning), gpu_(gpu_tuning) {}

void HeatBudget::observe(Seconds now, const thermal::Reading& reading, double load) {
  // The skin's two sources differ by an offset, which would read as a slope.
  const bool from_sensor = reading.skin_c.has_value();
  if (std::exchange(skin_from_sensor_, from_sensor) != from_sensor) {
    skin_.add(now, {}, load);
    other_apps_ = {};
  }
  const auto skin_c = limits_.observe(now, reading);
  const auto gpu_c = thermal::with_doubt(reading.gpu_c, reading.gpu_doubt_c);
  skin_.add(now, skin_c, load);
  gpu_.add(now, gpu_c, load);
  other_apps_.add(now, gpu_c && skin_c ? std::optional(*gpu_c - *skin_c) : std::nullopt, load);
  has_had_skin_ |= skin_.working();
  if (reading.throttled.has_value()) watch_throttling(now, *reading.throttled);

  budget_ = {};
  outlook_.reset();
  for (const Part part : {Part::skin, Part::gpu}) {
    const auto limit = limit_of(part);
    if (!limit) continue;
    limits_.note_temperature(part, gauge_of(part).celsius());
    bound(part, *limit, now);
  }
}

bool HeatBudget::lacks_gpu(const thermal::Reading& reading) const {
  return reading.gpu_lost && limits_.of(Part::gpu);
}

bool HeatBudget::lacks_skin(const thermal::Reading& reading) const {
  return has_had_skin_ && !reading.skin_c && !reading.headroom;
}

std::optional<Limit> HeatBudget::limit_of(Part part) const {
  return gauge_of(part).working() ? limits_.of(part) : std::nullopt;
}

// Unlimited if the part is too cool to be why the OS throttles.
double HeatBudget::room_if_to_blame_c(Part part) const {
  const auto limit = limit_of(part);
  if (!limit) return Budget::unlimited;
  const double celsius = gauge_of(part).celsius();
  const bool warm = celsius >= std::min(limit->lowest_c, limit->celsius);
  return warm ? (limit->celsius - celsius) / scale_of(part) : Budget::unlimited;
}

void HeatBudget::watch_throttling(Seconds now, bool throttled) {
  const std::optional<bool> before = std::exchange(throttled_, throttled);
  if (!throttled || (cooling_ && now - cooling_->since > give_up_cooling_after)) cooling_.reset();
  if (!throttled || before == true) return;

  const Part part =
      room_if_to_blame_c(Part::skin) <= room_if_to_blame_c(Part::gpu) ? Part::skin : Part::gpu;
  const double room_c = room_if_to_blame_c(part);
  if (!(room_c < Budget::unlimited)) return;
  const Gauge& gauge = gauge_of(part);
  // Only an onset that was seen, under our own load, tells where the limit is.
  const bool early = before == false && room_c > 0 && gauge.load() > least_load;
  if (early) limits_.note_onset(now, part, gauge.celsius());
  if (early || room_c < cool_off_c) {
    cooling_ = {now, gauge.celsius() + std::min(room_c, 0.0) * scale_of(part), part};
  }
}

void HeatBudget::bound(Part part, const Limit& limit, Seconds now) {
  const Gauge& gauge = gauge_of(part);
  const double scale = scale_of(part);
  const bool cooling = cooling_ && cooling_->part == part;
  const double ceiling_c = cooling ? cooling_->from_c - cool_off_c * scale : limit.celsius;
  const double reserve_c =
      part == Part::skin && !cooling ? std::max(other_apps_.reserve_c(), least_reserve_c) : 0;
  const double noise_c = std::min(gauge.noise_c(), most_noise_c * scale);
  const double room_c = ceiling_c - gauge.forecast_c();
  const bool bounded =
      room_c < std::max(unbounded_c * scale, reserve_c + unbounded_beyond_reserve_c);
  const auto load_below = [&](double top_c, const Margin& margin) {
    if (!bounded) return Budget::unlimited;
    return gauge.load_for(top_c - margin.celsius * scale - margin.deviations * noise_c);
  };

  const double unseen_load = part == Part::skin ? other_apps_.unseen_load() : 0;
  Budget own{load_below(ceiling_c - reserve_c, to_rise), load_below(ceiling_c - reserve_c, to_stay),
             load_below(limit.celsius, to_run) - unseen_load};
  Seconds& may_skip_until = may_skip_until_[static_cast<int>(part)];
  if (gauge.celsius() > limit.celsius - skip_zone_c * scale + noise_c) {
    may_skip_until = now + skip_zone_lasts;
  }
  if (now < may_skip_until) own.at_most = load_below(limit.celsius, to_skip) - unseen_load;
  if (!outlook_ || own.to_stay < budget_.to_stay) {
    outlook_ = {limit.celsius, limit.source, gauge.forecast_c(), gauge.load()};
    if (own.to_stay < Budget::unlimited) outlook_->budget = std::max(own.to_stay, 0.0);
    const bool reserving = reserve_c > least_reserve_c && room_c > unbounded_c / 2;
    budget_.cause = cooling ? Cause::cooling : reserving ? Cause::reserve : Cause::heat;
  }
  budget_ = {std::min(budget_.to_rise, own.to_rise), std::min(budget_.to_stay, own.to_stay),
             std::min(budget_.to_run, own.to_run), std::min(budget_.at_most, own.at_most),
             budget_.cause};
}

}  // namespace ebbscale::governor
