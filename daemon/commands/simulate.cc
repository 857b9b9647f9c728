#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "daemon/commands/commands.h"
#include "daemon/commands/simulate_summary.h"
#include "daemon/folders.h"
#include "daemon/heat/job.h"
#include "daemon/rpc/stream_settings.h"
#include "daemon/rpc/telemetry.h"
#include "governor/policies/bands_policy.h"
#include "governor/policies/by_name.h"
#include "governor/policies/fixed_policy.h"
#include "governor/simulation/run.h"
#include "kernels/onnx/loader.h"
#include "proto/ebbscale.pb.h"
#include "proto/settings.h"

namespace ebbscale::daemon {
namespace {

governor::Job read_job(const ModelFile& model, const SimulateOptions& options) {
  proto::require_frame_size(options.width, options.height);
  const kernels::Graph graph = kernels::load_onnx(model.path);
  if (options.exit != 0) require_exit(model.name, graph, options.exit);
  governor::Job job = job_of(graph, std::int64_t{options.width} * options.height, options.exit);
  job.fps = options.fps;
  return job;
}

// The phone's own clock that a rounded figure, such as 442 for 441.6, stands for.
double clock_near(const thermal::PhoneSpec& phone, double mhz) {
  const auto distance = [&](const thermal::ClockStep& step) { return std::abs(step.mhz - mhz); };
  const auto nearest = std::ranges::min(phone.gpu.steps, std::less(), distance);
  if (distance(nearest) < 1) return nearest.mhz;
  std::string clocks;
  for (const auto& step : phone.gpu.steps) clocks += fmt::format(" {}", step.mhz);
  throw std::invalid_argument(fmt::format(
      "--gpu-mhz: the phone {} has no clock of {} MHz; it has{}", phone.name, mhz, clocks));
}

std::unique_ptr<governor::Policy> make_policy(const std::string& name,
                                              const thermal::PhoneSpec& phone,
                                              const governor::PlannerSettings& settings,
                                              std::optional<double> gpu_mhz) {
  if (name == bands_policy) return std::make_unique<governor::BandsPolicy>();
  if (name != fixed_policy) return governor::make_policy(name, settings);
  if (gpu_mhz) gpu_mhz = clock_near(phone, *gpu_mhz);
  return std::make_unique<governor::FixedPolicy>(gpu_mhz);
}

void save(const v1::History& history, const std::string& path) {
  std::ofstream file(path, std::ios::binary);
  if (!file || !history.SerializeToOstream(&file) || !file.flush()) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  }
}

}  // namespace

void simulate(const Config& config, const SimulateOptions& options) {
  if (options.gpu_mhz && options.policy != fixed_policy) {
    throw std::invalid_argument("--gpu-mhz needs --policy fixed");
  }
  if (!options.save.empty() && options.policy.empty()) {
    throw std::invalid_argument("--save keeps one run; choose it with --policy");
  }
  thermal::PhoneSpec phone = thermal::load_phone_spec(find_phone(options.phone));
  if (options.ambient_c)
    phone.thermal.ambient_c.steps = {{thermal::Seconds(0), *options.ambient_c}};
  const governor::Job job = read_job(config.models.front(), options);

  std::vector<std::string> policies{options.policy};
  if (options.policy.empty()) {
    policies.assign(governor::policy_names.begin(), governor::policy_names.end());
  }
  const thermal::SimulatedPhone new_phone(phone, options.seed);
  const auto settings = config.planner_settings(new_phone.clocks_mhz());
  std::vector<PolicySummary> summaries;
  for (const std::string& policy : policies) {
    const governor::Run run = governor::simulate(
        new_phone,
        {make_policy(policy, phone, settings, options.gpu_mhz), {.config_c = config.critical_c}},
        job, thermal::Seconds(60 * options.minutes));
    if (!options.save.empty()) {
      v1::History history;
      describe(RunLabel{policy, phone.name, /*simulated=*/true}, run.trace, history);
      describe(config.models.front().name, job, options.width, *history.mutable_workload());
      save(history, options.save);
    }
    summaries.push_back({policy, run.summary});
  }
  print_summaries(phone.name, options, summaries);
}

}  // namespace ebbscale::daemon
