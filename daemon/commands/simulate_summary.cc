#include "daemon/commands/simulate_summary.h"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <nlohmann/json.hpp>

namespace ebbscale::daemon {
namespace {

using Json = nlohmann::ordered_json;

struct Figure {
  const char* key;
  const char* label;
  int decimals;  // in the table; 0 marks a count
  std::optional<double> value;
  double table_scale = 1;
};

std::vector<Figure> figures_of(const governor::Summary& summary) {
  const auto& phone = summary.phone;
  std::optional<double> first_throttle_s;
  if (phone.first_throttle) first_throttle_s = phone.first_throttle->count();
  return {
      {"frames", "frames", 0, summary.frames},
      {"late_fraction", "late or dropped, %", 1, summary.late_fraction, 100},
      {"first_throttle_s", "first throttled at, s", 1, first_throttle_s},
      {"throttled_s", "throttled for, s", 1, phone.throttled.count()},
      {"throttle_events", "times throttled", 0, phone.throttle_events},
      {"peak_skin_c", "peak skin, °C", 1, phone.peak_skin_c},
      {"mean_exit", "mean exit", 2, summary.mean_exit},
      {"exit_switches_per_min", "exit changes a minute", 1, summary.exit_switches_per_min},
      {"mean_psnr_db", "mean PSNR, dB", 2, summary.mean_psnr_db},
      {"mj_per_frame", "energy a frame, mJ", 1, summary.mj_per_frame},
      {"gpu_ms_unthrottled", "GPU ms a frame", 1, summary.gpu_ms_unthrottled},
      {"gpu_ms_throttled", "  while throttled", 1, summary.gpu_ms_throttled},
  };
}

Json to_json(const std::string& phone, const PolicySummary& run) {
  Json object{{"simulated", true}, {"phone", phone}, {"policy", run.policy}};
  for (const Figure& figure : figures_of(run.summary)) {
    Json& value = object[figure.key];
    if (!figure.value) continue;
    value = figure.decimals == 0 ? Json(std::llround(*figure.value)) : Json(*figure.value);
  }
  return object;
}

void print_json(const std::string& phone, const std::vector<PolicySummary>& summaries) {
  Json runs;
  for (const PolicySummary& run : summaries) runs.push_back(to_json(phone, run));
  const Json object = runs.size() == 1 ? runs[0] : Json{{"simulated", true}, {"runs", runs}};
  fmt::print("{}\n", object.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void print_table(const std::vector<PolicySummary>& summaries) {
  std::vector<std::string> lines{fmt::format("{:<22}", "policy")};
  for (const Figure& figure : figures_of({})) lines.push_back(fmt::format("{:<22}", figure.label));
  for (const auto& [policy, summary] : summaries) {
    auto line = lines.begin();
    *line++ += fmt::format("{:>10}", policy);
    for (const Figure& figure : figures_of(summary)) {
      *line++ += figure.value
                     ? fmt::format("{:10.{}f}", *figure.value * figure.table_scale, figure.decimals)
                     : fmt::format("{:>10}", "-");
    }
  }
  fmt::print("{}\n", fmt::join(lines, "\n"));
}

}  // namespace

void print_summaries(const std::string& phone, const SimulateOptions& options,
                     const std::vector<PolicySummary>& summaries) {
  if (options.json) return print_json(phone, summaries);
  fmt::print("Simulated: the phone \"{}\", {}x{}, {}, {:g} min, seed {}\n\n", phone, options.width,
             options.height,
             options.fps > 0 ? fmt::format("{:g} frames/s", options.fps) : "unpaced",
             options.minutes, options.seed);
  print_table(summaries);
}

}  // namespace ebbscale::daemon
