#include "governor/milestones.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ebbscale::governor {
namespace {

// Each milestone costs a flush and a wake-up, so long frames get longer spans.
constexpr int most_spans = 8;
// The time that is kept in hand for the work that is left, in deviations.
constexpr double spare_deviations = 3.6;
// Around a delay of 1, for a whole frame still to go. It narrows with the work that is left.
constexpr double widest_band = 0.06;

}  // namespace

Route route_of(const Job& job, int exit) {
  const auto& layers = job.exits[exit - 1].layers;
  Route route;
  for (const LayerProfile& layer : layers) route.costs.push_back(layer.macs_per_pixel);
  if (layers.empty()) route.costs.push_back(job.exits[exit - 1].macs_per_pixel);
  for (int nearer = 1; nearer < exit; ++nearer) {
    const auto parting = std::ranges::mismatch(layers, job.exits[nearer - 1].layers).in1;
    route.shared.push_back(parting - layers.begin());
  }
  return route;
}

Milestones::Milestones(const Plan& plan, Route route)
    : plan_(plan), shared_(std::move(route.shared)), gpu_mhz_(plan.gpu_mhz), exit_(plan.exit) {
  if (const auto& pace = plan.pace) {
    shares_.resize(route.costs.size() + 1);
    std::partial_sum(route.costs.begin(), route.costs.end(), shares_.begin() + 1);
    const double total = shares_.back();
    for (double& share : shares_) share = total > 0 ? share / total : 1;

    const Seconds work = pace->at_top[exit_ - 1];
    const Seconds time = pace->allowed - pace->reserve - pace->host_time;
    cut(pace->measured ? work / pace->clocks.speed(pace->clocks.at_least(work / time))
                       : Seconds::max());
    gpu_mhz_ = pace->measured ? clock_for(work, time) : pace->clocks.fastest();
  }
  first_mhz_ = gpu_mhz_;
}

// Ends each span at the kernel that brings it nearest to the interval.
void Milestones::cut(Seconds expected) {
  const Pace& pace = *plan_.pace;
  const std::size_t kernels = shares_.size() - 1;
  const bool can_steer = pace.clocks.mhz.size() > 1 || (pace.may_leave && exit_ > 1);
  if (can_steer && pace.milestone_interval > Seconds(0)) {
    const double span = std::max(pace.milestone_interval / expected, 1.0 / most_spans);
    for (std::size_t end = 1; end < kernels && 1 - shares_[end] >= span / 2; ++end) {
      const double begun = share_at(ends_.size());
      const double midway = (shares_[end] + shares_[end + 1]) / 2;
      if (shares_[end] - begun >= span / 2 && midway - begun >= span) ends_.push_back(end);
    }
  }
  ends_.push_back(kernels);
}

void Milestones::pass(Seconds elapsed, Seconds kernel_time) {
  const Pace& pace = *plan_.pace;
  const Seconds before = passed_.empty() ? Seconds(0) : passed_.back().kernel_time;
  done_at_top_ += (kernel_time - before) * pace.clocks.speed(gpu_mhz_);
  passed_.push_back({.elapsed = elapsed, .kernel_time = kernel_time});

  const double done = share_at(passed_.size());
  const Seconds lead = elapsed - kernel_time;
  const Seconds for_kernels = pace.allowed - pace.reserve - std::max(pace.host_time, lead);
  const Seconds target = lead + std::max(for_kernels, Seconds(1e-6)) * done;
  const double delay = elapsed / target;

  const double factor = slowdown();
  const Seconds work = pace.at_top[exit_ - 1] * factor * (1 - done);
  const Seconds time = for_kernels - kernel_time;
  if (work / pace.clocks.speed(pace.clocks.fastest()) > time + pace.reserve) {
    gpu_mhz_ = pace.clocks.fastest();
    if (pace.may_leave) exit_ = exit_for(factor, time + pace.reserve);
  } else if (std::abs(delay - 1) > widest_band * (1 - done) || !safe(gpu_mhz_, work, time)) {
    gpu_mhz_ = clock_for(work, time);
  }
  passed_.back() = {elapsed, kernel_time, delay, gpu_mhz_, exit_, done};
}

// How much slower than its profile the rest of this frame will be. About half of a small surprise
// is the span's own and will not recur; a large one means that the profile is wrong.
double Milestones::slowdown() const {
  const Pace& pace = *plan_.pace;
  const double seen = done_at_top_ / (pace.at_top[exit_ - 1] * share_at(passed_.size()));
  if (!pace.measured) return seen;
  const auto spans = static_cast<double>(passed_.size());
  return seen - std::clamp(seen - 1, -4 * pace.spread, 4 * pace.spread) / (spans + 1);
}

// An even speed costs the least energy. While a later milestone can still make up for it, the
// nearest clock serves even if it is the slower one: so a frame mixes two clocks.
std::optional<double> Milestones::clock_for(Seconds work, Seconds time) const {
  const Clocks& clocks = plan_.pace->clocks;
  if (time <= Seconds(0)) return clocks.fastest();
  const Seconds last_work =
      work * (1 - share_at(ends_.size() - 1)) / (1 - share_at(passed_.size()));
  const double even = (work + last_work * spare_deviations * plan_.pace->spread) / time;
  std::optional<double> best = clocks.fastest();
  for (auto mhz = clocks.mhz.rbegin(); mhz != clocks.mhz.rend() && safe(*mhz, work, time); ++mhz) {
    if (std::abs(clocks.speed(*mhz) - even) < std::abs(clocks.speed(best) - even)) best = *mhz;
  }
  return best;
}

// Whether the fastest clock could still save a slow frame, after the next span at this one.
bool Milestones::safe(std::optional<double> mhz, Seconds work, Seconds time) const {
  const Clocks& clocks = plan_.pace->clocks;
  const std::size_t span = passed_.size();
  const Seconds next_work = work * (share_at(span + 1) - share_at(span)) / (1 - share_at(span));
  const Seconds usual =
      next_work / clocks.speed(mhz) + (work - next_work) / clocks.speed(clocks.fastest());
  return usual * (1 + spare_deviations * plan_.pace->spread) <= time;
}

// The deepest exit that can still be reached in time, or else the nearest that can be reached.
int Milestones::exit_for(double slowdown, Seconds time) const {
  const Pace& pace = *plan_.pace;
  const Seconds done = pace.at_top[exit_ - 1] * share_at(passed_.size());
  const double speed = pace.clocks.speed(gpu_mhz_);
  int chosen = exit_;
  for (int exit = exit_ - 1; exit >= 1; --exit) {
    if (shared_[exit - 1] < ends_[passed_.size()]) continue;
    chosen = exit;
    if ((pace.at_top[exit - 1] - done) * slowdown / speed <= time) break;
  }
  return chosen;
}

void Milestones::report(FrameOutcome& outcome) const {
  outcome.exit = exit_;
  outcome.gpu_mhz = first_mhz_;
  outcome.milestones = passed_;
}

}  // namespace ebbscale::governor
