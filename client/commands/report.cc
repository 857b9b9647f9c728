#include "client/commands/report.h"

#include "client/commands/runs_json.h"
#include "client/report/report.h"
#include "client/rpc/find_daemon.h"
#include "client/terminal/messages.h"

namespace ebbscale::client {

void run_report(const SharedOptions& shared, const ReportOptions& options) {
  if (shared.json && options.output == "-") {
    throw std::invalid_argument("--json and the report cannot both go to stdout; name a file");
  }
  if (options.output.ends_with(".run")) {
    throw std::invalid_argument("name the report first: ebbscale report OUT.html RUN...");
  }
  for (const std::string& run : options.runs) {
    if (std::error_code unknown; std::filesystem::equivalent(run, options.output, unknown)) {
      throw std::runtime_error("'" + run + "' is one of the runs; give the report another name");
    }
  }
  Report report(options.output, options.overwrite);
  std::vector<Run> runs = load_runs(options.runs);
  if (runs.empty()) {
    const Connection connection = find_daemon(shared.daemon);
    say("using " + connection.description());
    runs.push_back({"history", connection.history()});
  }
  report.write(runs);
  if (options.runs.empty() &&
      std::ranges::none_of(runs[0].history.samples(), &v1::Sample::frames)) {
    say("this daemon's history holds no frames; send it a video, or name saved runs");
  }
  say("wrote '" + options.output + "': " +
      (options.runs.empty() ? clock_text(runs[0].duration_s()) + " of history"
                            : count_text(std::ssize(runs), "run")));
  if (shared.json) print_runs_json(options.output, runs);
}

}  // namespace ebbscale::client
