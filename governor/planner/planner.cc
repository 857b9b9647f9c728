#include "governor/planner/planner.h"

#include <algorithm>
#include <utility>

namespace ebbscale::governor {
namespace {

// The load that is allowed while a temperature that was relied on is lost.
constexpr double blind_load = 0.15;
// For a stream whose end was never told.
constexpr Seconds forget_after{600};

}  // namespace

Planner::Planner(const PlannerSettings& settings)
    : clocks_mhz_(settings.clocks_mhz),
      milestone_interval_(settings.milestone_interval),
      heat_(settings) {}

void Planner::observe(Seconds now, const thermal::Reading& reading) {
  const Seconds step = now - std::exchange(sampled_at_, now);
  const double used = std::exchange(load_seconds_, 0);
  heat_.observe(now, reading, step > Seconds(0) ? used / step.count() : 0);
  std::erase_if(streams_,
                [&](const auto& entry) { return !entry.second.active(now - forget_after); });
  for (auto& [id, stream] : streams_) stream.tick(step);
}

// A preview plans a frame on a copy of the stream. A job of no size stands for any of its model.
Plan Planner::plan(const Job& job, const Conditions& conditions) const {
  const auto found = std::ranges::find_if(streams_, [&](const auto& entry) {
    const Job& own = entry.second.job();
    if (job.pixels > 0) return own == job;
    return own.exits == job.exits && !own.pinned_exit && entry.second.active(sampled_at_);
  });
  StreamPlanner stream = found == streams_.end() ? StreamPlanner(job) : found->second;
  const auto means = means_for(stream.job(), conditions.reading);
  const Seconds now = std::max(sampled_at_, stream.next_start());
  return explained(stream.begin_frame(means, now, {}), conditions.reading);
}

Plan Planner::begin_frame(const Job& job, const Conditions& conditions, Seconds now,
                          Seconds waited) {
  const auto means = means_for(job, conditions.reading);
  clocks_ = means.clocks;
  const auto [entry, is_new] = streams_.try_emplace(job.stream, job);
  StreamPlanner& stream = entry->second;
  if (is_new && last_ended_) stream.follow(*last_ended_);
  return explained(stream.begin_frame(means, now, waited), conditions.reading);
}

void Planner::end_frame(const Job& job, const FrameOutcome& outcome, Seconds now) {
  clock_response_.add(outcome, clocks_, now);
  load_seconds_ += load_seconds(outcome, clocks_);
  const auto found = streams_.find(job.stream);
  if (found != streams_.end()) found->second.end_frame(outcome, clocks_);
}

void Planner::end_stream(std::uint64_t stream) {
  if (auto ended = streams_.extract(stream)) last_ended_ = std::move(ended.mapped());
}

// A sensor that was being relied on has failed.
bool Planner::blind(const thermal::Reading& reading) const {
  return heat_.lacks_gpu(reading) || heat_.lacks_skin(reading);
}

Clocks Planner::clocks_under(const thermal::Reading& reading) const {
  if (clocks_mhz_.empty()) return {};
  // A frame that began with a clock may still have to end.
  if (reading.clock_refused) return {.top_mhz = clocks_mhz_.back()};
  const double cap_mhz = std::max(reading.gpu_cap_mhz.value_or(clocks_mhz_.back()), clocks_mhz_[0]);
  const auto end = std::ranges::upper_bound(clocks_mhz_, cap_mhz);
  return {{std::lower_bound(clocks_mhz_.begin(), end - 1, reading.gpu_floor_mhz.value_or(0)), end},
          clocks_mhz_.back(),
          clock_response_.reached_mhz(sampled_at_)};
}

// A stream may have what the others leave of the budget, and an equal share in any case. But no
// live frame is skipped for the sake of other work: that is slowed first.
Budget Planner::share_for(const Job& job, const Budget& all) const {
  int others = 0, live_others = 0;
  double their_load = 0, live_load = 0;
  for (const auto& [id, stream] : streams_) {
    if (id == job.stream || !stream.active(sampled_at_)) continue;
    ++others;
    their_load += stream.load();
    live_others += stream.job().live();
    live_load += stream.job().live() ? stream.load() : 0;
  }
  const auto share = [](double load, double taken, int takers) {
    return std::max(load - taken, load / (takers + 1));
  };
  Budget own = all.each([&](double load) { return share(load, their_load, others); });
  own.to_run = job.live() ? share(all.to_run, live_load, live_others)
                          : std::min(own.to_run, all.to_run - live_load);
  own.at_most = share(all.at_most, live_load, live_others);
  return own;
}

StreamPlanner::Means Planner::means_for(const Job& job, const thermal::Reading& reading) const {
  Budget all = heat_.budget();
  if (blind(reading)) all = all.each([](double load) { return std::min(load, blind_load); });
  StreamPlanner::Means means{.budget = share_for(job, all),
                             .clocks = clocks_under(reading),
                             .switch_time = clock_response_.switch_time(),
                             .milestone_interval = milestone_interval_,
                             .cautious = blind(reading)};
  for (const auto& [id, stream] : streams_) {
    if (id == job.stream || !stream.active(sampled_at_)) continue;
    means.shared = true;
    // While heat sets no bound, a frame that dawdled would only keep the others waiting.
    if (all.to_stay == Budget::unlimited) means.clocks = means.clocks.held_at(1);
  }
  return means;
}

Plan Planner::explained(Plan plan, const thermal::Reading& reading) const {
  plan.manages_heat = heat_.outlook() || blind(reading);
  if (blind(reading)) {
    plan.reason = {Cause::sensor_lost, heat_.lacks_gpu(reading)
                                           ? "cautious: the GPU's temperature is lost"
                                           : "cautious: the skin's temperature is lost"};
  } else if (!plan.manages_heat) {
    const bool has_sensor = reading.gpu_c || reading.gpu_lost;
    plan.reason.text.insert(0, has_sensor ? "not managing heat, with no governor.critical_c: "
                                          : "not managing heat, with no temperature sensor: ");
  }
  return plan;
}

}  // namespace ebbscale::governor
