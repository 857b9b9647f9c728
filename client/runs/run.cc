#include "client/runs/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <stdexcept>

#include "client/system/files.h"
#include "proto/limits.h"

namespace ebbscale::client {
namespace {

// A day's run has under 20 MB.
constexpr std::size_t most_bytes = 64 << 20;
// A run begins with its version: this tag, and then the number.
constexpr char version_tag = 0x08;

bool believable(double value) { return std::abs(value) < 1e9; }

bool sound(const v1::History& history) {
  double before_s = -1;
  for (const v1::Sample& sample : history.samples()) {
    const auto values = {sample.time_s(),  sample.gpu_temp_c(),   sample.skin_temp_c(),
                         sample.gpu_mhz(), sample.mean_gpu_mhz(), sample.mean_exit(),
                         sample.gpu_ms(),  sample.limit_c()};
    if (!std::ranges::all_of(values, believable) || sample.time_s() <= before_s) return false;
    before_s = sample.time_s();
  }
  const double fps = history.workload().fps();
  return !history.samples().empty() &&
         (fps == 0 || (fps >= proto::least_live_fps && believable(fps))) &&
         std::ranges::all_of(history.workload().model().exits(), believable,
                             &v1::ExitInfo::psnr_db);
}

}  // namespace

Run load_run(const std::string& path) {
  const auto refuse = [&](std::string_view cause) {
    return std::runtime_error(fmt::format("'{}' {}", path, cause));
  };
  const std::string bytes = read_file(path, "the run", most_bytes + 1);
  if (bytes.size() < 2 || bytes.size() > most_bytes || bytes[0] != version_tag || bytes[1] == 0) {
    throw refuse(
        fmt::format("is {}; `ebbscale experiment` and `ebbscaled simulate --save` make them",
                    bytes.empty() ? "empty, not a saved run" : "not a saved run"));
  }
  if (static_cast<unsigned char>(bytes[1]) > proto::history_version) {
    throw refuse(
        fmt::format("is not a run of version {}; if a newer ebbscale saved it, use that one",
                    proto::history_version));
  }
  Run run{.name = std::filesystem::path(path).stem()};
  if (!run.history.ParseFromString(bytes) || !sound(run.history)) {
    throw refuse("is damaged or cut short; copy or make the run again");
  }
  return run;
}

std::vector<Run> load_runs(const std::vector<std::string>& paths) {
  std::vector<Run> runs;
  std::vector<std::string> stems;
  stems.reserve(paths.size());
  for (const std::string& path : paths) stems.push_back(runs.emplace_back(load_run(path)).name);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (std::ranges::count(stems, stems[i]) > 1) runs[i].name = paths[i];
  }
  return runs;
}

}  // namespace ebbscale::client
