#include "client/commands/experiment.h"

#include <fmt/format.h>

#include <algorithm>

#include "client/commands/runs_json.h"
#include "client/media/input/source.h"
#include "client/media/pack.h"
#include "client/pipeline/planes.h"
#include "client/report/report.h"
#include "client/rpc/find_daemon.h"
#include "client/rpc/models.h"
#include "client/runs/cooling.h"
#include "client/system/interrupt.h"
#include "client/system/output_file.h"
#include "client/terminal/messages.h"
#include "proto/limits.h"

namespace ebbscale::client {
namespace {

namespace fs = std::filesystem;

struct PlannedRun {
  std::string policy, name;
  fs::path file;
};

void check_options(const ExperimentOptions& options) {
  if (!proto::loop_duration_allowed(60 * options.minutes)) {
    throw std::invalid_argument("--minutes must be from 0.02 to 1440");
  }
  if (!(options.cool_to_c > 0 && options.cool_to_c <= 150)) {
    throw std::invalid_argument("--cool-to-c must be above 0, and at most 150");
  }
  if (options.fps != 0 &&
      !(options.fps >= proto::least_live_fps && options.fps <= proto::most_live_fps)) {
    throw std::invalid_argument("--fps must be from 0.01 to 1000, or 0 for unpaced");
  }
  for (const std::string& policy : options.policies) {
    if (std::ranges::count(options.policies, policy) == 1) continue;
    throw std::invalid_argument("--policies names " + policy + " twice; use --repeat for that");
  }
}

// The policies take turns, so that a room that warms up is not held against one of them.
std::vector<PlannedRun> plan_runs(const ExperimentOptions& options) {
  std::vector<PlannedRun> plan;
  for (int round = 1; round <= options.repeat; ++round) {
    for (const std::string& policy : options.policies) {
      const std::string name = round == 1 ? policy : fmt::format("{}-{}", policy, round);
      plan.push_back({policy, name, fs::path(options.folder) / (name + ".run")});
      if (options.resume || options.overwrite || !fs::exists(plan.back().file)) continue;
      throw std::runtime_error(
          fmt::format("'{}' exists; add --resume to keep the finished runs, or -y to replace them",
                      plan.back().file.string()));
    }
  }
  return plan;
}

// Frames in a row, so that a model with history finds real motion; and the last of the first few
// seconds, so that a black opening is not all that is seen.
v1::LoopRequest read_request(const ExperimentOptions& options) {
  constexpr int most_frames = 8;
  constexpr int frames_read = 120;
  Source source(options.input, {});
  v1::LoopRequest request;
  *request.mutable_settings() = stream_settings(source.video());
  request.mutable_settings()->set_live_fps(options.fps);
  request.set_duration_s(60 * options.minutes);
  request.set_cooled_to_c(options.cool_to_c);
  for (int seen = 0; const auto item = source.next();) {
    const Frame* frame = std::get_if<Frame>(&*item);
    if (!frame) continue;
    pack_planes(**frame, source.video().working.without_alpha().layout, *request.add_frames());
    const bool fits = request.ByteSizeLong() + 512 < proto::max_request_bytes;
    if (!fits || request.frames_size() > most_frames)
      request.mutable_frames()->DeleteSubrange(0, 1);
    if (++seen == frames_read) break;
  }
  return request;
}

Run resumed(const PlannedRun& planned, const v1::LoopRequest& request, const v1::Status& status) {
  Run run = load_run(planned.file);
  const v1::Workload& had = run.history.workload();
  const v1::StreamSettings& asked = request.settings();
  if (run.history.policy() != planned.policy || run.history.profile() != status.profile() ||
      had.model().name() != asked.model() || had.width() != asked.width() ||
      had.height() != asked.height() || had.fps() != asked.live_fps() ||
      std::abs(run.duration_s() - request.duration_s()) > 1) {
    throw std::runtime_error(fmt::format(
        "'{}' is of another experiment ({}, {}, {}); give the same options, or another folder",
        planned.file.string(), run.history.profile(), workload_text(had),
        clock_text(run.duration_s())));
  }
  return run;
}

Run make_run(const Connection& connection, const PlannedRun& planned, v1::LoopRequest& request) {
  const bool cooled = wait_to_cool(connection, request.cooled_to_c());
  say(fmt::format("running {} for {}", planned.name, clock_text(request.duration_s())));
  request.set_policy(planned.policy);
  Run run{.name = planned.name};
  connection.record_run(request, [&](const v1::History& part) {
    run.history.MergeFrom(part);
    const v1::Sample& last = *run.history.samples().rbegin();
    say_meanwhile(
        fmt::format("{}  exit {}{}{}", clock_text(last.time_s()), last.exit(),
                    last.has_gpu_temp_c() ? fmt::format("  {:.0f} °C", last.gpu_temp_c()) : "",
                    last.throttled() ? "  throttled" : "")
            .c_str());
    return true;
  });
  check_interrupt();
  if (!cooled) run.history.add_notes("there was no GPU temperature, so it began without cooling");
  return run;
}

void print_table(const ExperimentOptions& options, const std::vector<Run>& runs) {
  const v1::History& first = runs.front().history;
  fmt::print("{} \"{}\": {}{}\n\n",
             first.simulated() ? "Simulated on the phone" : "Measured on the device",
             printable(first.profile()), printable(workload_text(first.workload())),
             runs.size() > options.policies.size() ? "; each policy's median" : "");
  std::vector<std::string> lines{fmt::format("{:<27}", "policy")};
  for (const Figure& figure : figures_of(runs.front()))
    lines.push_back(fmt::format("{:<27}", figure.label));
  for (const std::string& policy : options.policies) {
    std::vector<Run> own;
    std::ranges::copy_if(runs, std::back_inserter(own),
                         [&](const Run& run) { return run.history.policy() == policy; });
    if (own.empty()) continue;
    auto line = lines.begin();
    *line++ += fmt::format("{:>10}", policy);
    for (const Figure& figure : median_figures(own))
      *line++ += fmt::format("{:>10}", figure.text());
  }
  for (const std::string& note : caveats(runs)) lines.push_back(printable(note));
  for (const std::string& line : lines) fmt::print("{}\n", line);
}

}  // namespace

void run_experiment(const SharedOptions& shared, const ExperimentOptions& options) {
  check_options(options);
  catch_interrupts();
  const std::vector<PlannedRun> plan = plan_runs(options);
  v1::LoopRequest request = read_request(options);
  const Connection connection = find_daemon(shared.daemon, model_file(options.model));
  const v1::Status status = connection.status();
  const v1::ModelInfo model = choose_model(status, options.model);
  request.mutable_settings()->set_model(model.name());

  // All that can be refused is refused now, and not after an hour.
  if (std::error_code error; !fs::create_directories(options.folder, error) && error) {
    throw std::system_error(error, "cannot make the folder '" + options.folder + "'");
  }
  const std::string report = fs::path(options.folder) / "report.html";
  const Report writable(report, options.overwrite);
  std::vector<std::optional<Run>> kept;
  for (const PlannedRun& planned : plan) {
    kept.emplace_back();
    if (options.resume && fs::exists(planned.file)) kept.back() = resumed(planned, request, status);
  }
  say(fmt::format(
      "using {}, on {}: {} over {}", connection.description(), status.device(),
      count_text(std::ranges::count_if(kept, [](const auto& run) { return !run; }), "run"),
      count_text(request.frames_size(), "frame")));
  if (!model.kernels_note().empty()) say(model.kernels_note());
  if (status.charging()) say("the battery is charging, which adds heat; the runs will say so");

  std::vector<Run> runs;
  const auto print_results = [&] {
    shared.json ? print_runs_json(report, runs) : print_table(options, runs);
  };
  try {
    for (std::size_t i = 0; i < plan.size(); ++i) {
      if (!kept[i]) {
        OutputFile file(plan[i].file, options.input, options.overwrite);
        kept[i] = make_run(connection, plan[i], request);
        if (!model.kernels_note().empty()) kept[i]->history.add_notes(model.kernels_note());
        file.write_whole(kept[i]->history.SerializeAsString());
        say("saved " + file.name());
        // Or a later --resume would take the rest of the experiment that this replaces for its own.
        for (std::size_t later = i + 1; later < plan.size() && !options.resume; ++later) {
          fs::remove(plan[later].file);
        }
      }
      runs.push_back(std::move(*kept[i]));
      Report(report, options.overwrite).write(runs);
    }
  } catch (const std::exception& error) {
    if (runs.empty()) throw;
    print_results();
    throw std::runtime_error(fmt::format("{}; kept {} of {} in '{}', and --resume does the rest",
                                         error.what(), runs.size(),
                                         count_text(std::ssize(plan), "run"), options.folder));
  }
  say("wrote '" + report + "'");
  print_results();
}

}  // namespace ebbscale::client
