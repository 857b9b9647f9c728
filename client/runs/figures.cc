#include "client/runs/figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "client/terminal/messages.h"
#include "proto/delivery.h"
#include "proto/median.h"

namespace ebbscale::client {
namespace {

using Value = std::optional<double>;

// Runs whose skin temperatures begin further apart than this are not a fair match.
constexpr double like_start_c = 1.5;

struct Mean {
  double sum = 0;
  double weight = 0;

  void add(double value, double times) {
    sum += value * times;
    weight += times;
  }
  Value value() const { return weight > 0 ? Value(sum / weight) : std::nullopt; }
};

Value reading(bool present, double value) { return present ? Value(value) : std::nullopt; }
Value gpu_c(const v1::Sample& sample) {
  return reading(sample.has_gpu_temp_c(), sample.gpu_temp_c());
}
Value skin_c(const v1::Sample& sample) {
  return reading(sample.has_skin_temp_c(), sample.skin_temp_c());
}

struct Throttling {
  Value first_s, seconds, events;
  Mean gpu_ms_without, gpu_ms_with;
};

Throttling throttling_of(const v1::History& history) {
  Throttling found;
  const double start_s = history.samples(0).time_s();
  double before_s = start_s;
  bool was = false;
  for (const v1::Sample& sample : history.samples()) {
    if (sample.has_throttled() && !found.first_s) {
      found.first_s = std::numeric_limits<double>::infinity();
      found.seconds = found.events = 0;
    }
    const bool is = sample.has_throttled() ? sample.throttled() : was;
    if (is) *found.seconds += sample.time_s() - before_s;
    if (is && !was) {
      ++*found.events;
      found.first_s = std::min(*found.first_s, sample.time_s() - start_s);
    }
    // The frames of a second in which the state changed are of both kinds.
    if (is == was) {
      (is ? found.gpu_ms_with : found.gpu_ms_without).add(sample.gpu_ms(), sample.frames());
    }
    was = is;
    before_s = sample.time_s();
  }
  return found;
}

struct Quality {
  Value late_fraction, mean_psnr_db, lost_db;
};

Quality quality_of(const v1::History& history) {
  proto::Delivery delivery;
  for (const v1::Sample& sample : history.samples()) {
    delivery.missed += sample.late_frames();
    auto& on_time = delivery.on_time_by_exit;
    on_time.resize(std::max<std::size_t>(on_time.size(), sample.on_time_by_exit_size()));
    for (int i = 0; i < sample.on_time_by_exit_size(); ++i) on_time[i] += sample.on_time_by_exit(i);
  }
  std::vector<Value> exits_db;
  for (const v1::ExitInfo& exit : history.workload().model().exits()) {
    exits_db.push_back(reading(exit.has_psnr_db(), exit.psnr_db()));
  }
  const Value mean_db = delivery.mean_psnr_db(exits_db);
  if (!mean_db) return {delivery.late_fraction()};
  return {delivery.late_fraction(), mean_db, *exits_db.back() - *mean_db};
}

// Where a daemon's history is not of its own policy.
void add_experiments(const Run& run, std::vector<std::string>& notes) {
  const auto& samples = run.history.samples();
  for (auto first = samples.begin(); first != samples.end();) {
    const auto end = std::find_if(first, samples.end(), [&](const v1::Sample& sample) {
      return sample.loop_policy() != first->loop_policy();
    });
    if (!first->loop_policy().empty() && first->loop_policy() != run.history.policy()) {
      notes.push_back(fmt::format("From {} to {}, an experiment ran policy {}.",
                                  clock_text(first->time_s() - samples[0].time_s()),
                                  clock_text(end[-1].time_s() - samples[0].time_s()),
                                  first->loop_policy()));
    }
    first = end;
  }
}

}  // namespace

std::string Figure::text() const {
  if (!value) return "-";
  if (std::isinf(*value)) return "never";
  const double unit = std::pow(10, decimals);
  // Adding zero turns -0 into 0.
  return fmt::format("{:.{}f}", std::round(*value * shown_scale * unit) / unit + 0.0, decimals);
}

std::vector<Figure> figures_of(const Run& run) {
  Mean exit;
  double late_frames = 0;
  Value peak_gpu_c;
  Value peak_skin_c;
  for (const v1::Sample& sample : run.history.samples()) {
    exit.add(sample.mean_exit(), sample.frames());
    late_frames += sample.late_frames();
    peak_gpu_c = std::max(peak_gpu_c, gpu_c(sample));
    peak_skin_c = std::max(peak_skin_c, skin_c(sample));
  }
  const Throttling throttling = throttling_of(run.history);
  const Quality quality = quality_of(run.history);
  const v1::Sample& first = run.history.samples(0);
  return {
      {"first_throttle_s", "first throttled at, s", 0, throttling.first_s},
      {"throttled_s", "throttled for, s", 0, throttling.seconds},
      {"throttle_events", "times throttled", 0, throttling.events},
      {"gpu_ms_unthrottled", "frame time unthrottled, ms", 1, throttling.gpu_ms_without.value()},
      {"gpu_ms_throttled", "frame time throttled, ms", 1, throttling.gpu_ms_with.value()},
      {"frames", "frames done", 0, exit.weight},
      {"late_frames", "frames late or dropped", 0, late_frames},
      {"late_fraction", "late or dropped, %", 1, quality.late_fraction, 100},
      {"mean_exit", "mean exit", 2, exit.value()},
      {"mean_psnr_db", "mean PSNR, dB", 2, quality.mean_psnr_db},
      {"psnr_lost_db", "quality given up, dB", 2, quality.lost_db},
      {"start_gpu_c", "GPU at the start, °C", 1, gpu_c(first)},
      {"peak_gpu_c", "peak GPU, °C", 1, peak_gpu_c},
      {"start_skin_c", "skin at the start, °C", 1, skin_c(first)},
      {"peak_skin_c", "peak skin, °C", 1, peak_skin_c},
      {"duration_s", "length, s", 0, run.duration_s()},
  };
}

std::vector<Figure> median_figures(const std::vector<Run>& runs) {
  std::vector<Figure> medians = figures_of(runs.front());
  std::vector<std::vector<double>> values(medians.size());
  for (const Run& run : runs) {
    for (std::size_t i = 0; const Figure& figure : figures_of(run)) {
      if (figure.value) values[i].push_back(*figure.value);
      ++i;
    }
  }
  for (std::size_t i = 0; i < medians.size(); ++i) {
    // Of two in the middle, the lower: there is no mean of a time and "never".
    if (!values[i].empty()) medians[i].value = proto::median(values[i]);
  }
  return medians;
}

std::optional<bool> was_charging(const Run& run) {
  const auto& samples = run.history.samples();
  if (std::ranges::none_of(samples, &v1::Sample::has_charging)) return std::nullopt;
  return std::ranges::any_of(samples, &v1::Sample::charging);
}

std::string workload_text(const v1::Workload& workload) {
  if (workload.width() == 0) return "";
  return fmt::format(
      "{}×{}, {}, model {}", workload.width(), workload.height(),
      workload.fps() > 0 ? fmt::format("{:.5g} frames/s", workload.fps()) : "unpaced",
      workload.model().name());
}

std::vector<std::string> caveats(const std::vector<Run>& runs) {
  std::vector<std::string> notes;
  std::vector<double> starts_c;
  for (const Run& run : runs) {
    if (was_charging(run).value_or(false)) {
      notes.push_back(run.name + ": the battery was charging, which adds heat.");
    }
    for (const std::string& note : run.history.notes()) {
      notes.push_back(fmt::format("{}: {}.", run.name, note));
    }
    add_experiments(run, notes);
    if (const Value start_c = skin_c(run.history.samples(0))) starts_c.push_back(*start_c);
  }
  std::ranges::sort(starts_c);
  if (!starts_c.empty() && starts_c.back() - starts_c.front() > like_start_c) {
    notes.push_back(
        fmt::format("The runs began with the skin at {:.1f} to {:.1f} °C, and a cooler start puts "
                    "throttling off.",
                    starts_c.front(), starts_c.back()));
  }
  return notes;
}

}  // namespace ebbscale::client
