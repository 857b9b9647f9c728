// The commands that show what the daemon is doing now.
#pragma once

#include "client/command_line/shared.h"
#include "client/commands/status.h"
#include "client/commands/top.h"
#include "client/commands/watch.h"

namespace ebbscale::client {

inline void add_watch(CLI::App& app, SharedOptions& shared) {
  const auto options = std::make_shared<WatchOptions>();
  CLI::App& command =
      add_command(app, shared, "watch", "Print heat, clock and exit each second, as JSON lines",
                  "  ebbscale watch | jq -c '[.gpu_temp_c, .exit]'\n"
                  "  ebbscale watch --history > last-two-hours.jsonl");
  command.get_option("--json")->description("Changes nothing: every line is JSON");
  command.add_flag("--history", options->history, "Print the last two hours instead, and end");
  command.callback([&shared, options] { run_watch(shared, *options); });
}

inline void add_top(CLI::App& app, SharedOptions& shared) {
  CLI::App& command =
      add_command(app, shared, "top", "Show heat, clock, exit and pace as they change",
                  "  ebbscale top\n  ebbscale top --address unix:/run/ebbscale.sock");
  command.remove_option(command.get_option("--json"));
  command.callback([&shared] { run_top(shared); });
}

inline void add_live_commands(CLI::App& app, SharedOptions& shared) {
  add_command(app, shared, "status", "Show what the daemon is doing, and why",
              "  ebbscale status\n  ebbscale status --json --address unix:/run/ebbscale.sock")
      .callback([&shared] { run_status(shared); });
  add_watch(app, shared);
  add_top(app, shared);
}

}  // namespace ebbscale::client
