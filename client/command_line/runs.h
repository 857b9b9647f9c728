// The commands that record runs and draw them.
#pragma once

#include "client/command_line/shared.h"
#include "client/commands/experiment.h"
#include "client/commands/report.h"
#include "client/commands/trace.h"

namespace ebbscale::client {

inline void add_report(CLI::App& app, SharedOptions& shared) {
  const auto options = std::make_shared<ReportOptions>();
  CLI::App& command =
      add_command(app, shared, "report", "Plot the daemon's history, or saved runs, on one page",
                  "  ebbscale report last-two-hours.html\n"
                  "  ebbscale report compared.html results/none.run results/planner.run");
  command.add_option("OUT", options->output, "An .html page, or an .svg of the plots alone")
      ->required()
      ->type_name("");
  command.add_option("RUN", options->runs, "From `experiment`, or `ebbscaled simulate --save`")
      ->type_name("");
  command.add_flag("-y", options->overwrite, "Replace OUT even if it is not a report");
  command.callback([&shared, options] { run_report(shared, *options); });
}

inline void add_trace(CLI::App& app, SharedOptions& shared) {
  const auto options = std::make_shared<TraceOptions>();
  CLI::App& command =
      add_command(app, shared, "trace", "Save the daemon's latest frames for Perfetto's viewer",
                  "  ebbscale upscale clip.mp4 clip-2x.mp4 --live && ebbscale trace frames.json");
  command.add_option("OUT", options->output, "A .json file, for https://ui.perfetto.dev")
      ->required()
      ->type_name("");
  command.add_flag("-y", options->overwrite, "Replace OUT even if it is not a trace");
  command.callback([&shared, options] { run_trace(shared, *options); });
}

inline void add_experiment(CLI::App& app, SharedOptions& shared) {
  const auto options = std::make_shared<ExperimentOptions>();
  CLI::App& command = add_command(
      app, shared, "experiment", "Heat the phone under each policy, and compare them",
      "  ebbscale experiment clip-540p.mp4 results\n"
      "  ebbscale experiment clip-540p.mp4 live --fps 30 --policies none,planner --repeat 3");
  command.add_option("IN", options->input, "A video or a picture; a few of its frames are looped")
      ->required()
      ->type_name("");
  command.add_option("OUTDIR", options->folder, "For the saved runs and report.html")
      ->required()
      ->type_name("");
  command.add_option("--policies", options->policies, "In this order (default none,atm,planner)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(options->policies).description(""))
      ->type_name("LIST");
  command.add_option("--minutes", options->minutes, "The length of each run (default 30)")
      ->type_name("N");
  command
      .add_option("--cool-to-c", options->cool_to_c,
                  "Start each with the GPU this cool (default 40)")
      ->type_name("C");
  command.add_option("--fps", options->fps, "Frames fall due at this rate (default 0, unpaced)")
      ->type_name("N");
  command.add_option("--repeat", options->repeat, "Run each policy this many times")
      ->check(CLI::Range(1, 100).description(""))
      ->type_name("N");
  add_model(command, options->model);
  CLI::Option* replace = command.add_flag("-y", options->overwrite, "Replace the runs in OUTDIR");
  command.add_flag("--resume", options->resume, "Keep the runs in OUTDIR, and do the rest")
      ->excludes(replace);
  command.callback([&shared, options] { run_experiment(shared, *options); });
}

inline void add_run_commands(CLI::App& app, SharedOptions& shared) {
  add_report(app, shared);
  add_trace(app, shared);
  add_experiment(app, shared);
}

}  // namespace ebbscale::client
