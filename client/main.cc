// The command line of `ebbscale`.
#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstdlib>

#include "client/commands/commands.h"
#include "client/terminal/messages.h"

namespace ebbscale::client {
namespace {

constexpr int failed = 1;
constexpr int wrong_usage = 2;

void add_address(CLI::App& command, SharedOptions& shared) {
  command.add_option("--address", shared.address, "The daemon: unix:PATH or unix-abstract:NAME")
      ->type_name("ADDRESS");
}

CLI::App& add_command(CLI::App& app, SharedOptions& shared, const std::string& name,
                      const std::string& purpose, const std::string& examples) {
  CLI::App& command = *app.add_subcommand(name, purpose)->footer("Examples:\n" + examples);
  add_address(command, shared);
  command.add_flag("--json", shared.json, "Print the result as one JSON object");
  return command;
}

void add_model(CLI::App& command, std::string& model) {
  command.add_option("--model", model, "One of the daemon's (video, clean), or an .onnx file")
      ->type_name("M");
}

void add_upscale(CLI::App& app, SharedOptions& shared, UpscaleOptions& options) {
  CLI::App& command =
      add_command(app, shared, "upscale", "Double the size of a video or a picture",
                  "  ebbscale upscale holiday.mp4 holiday-2x.mp4\n"
                  "  ebbscale upscale film.mkv sample.mkv --start 12:00 --duration 10\n"
                  "  ffmpeg -i film.mkv -f yuv4mpegpipe - | ebbscale upscale - - | mpv -");
  command.add_option("IN", options.input, "A video or a picture; - is Y4M on stdin")
      ->required()
      ->type_name("");
  command.add_option("OUT", options.output, "Its extension sets the format; - is Y4M on stdout")
      ->required()
      ->type_name("");
  add_model(command, options.model);
  command.add_option("--exit", options.exit, "Pin an exit; 1 is the cheapest")
      ->check(CLI::Range(1, 256).description(""))
      ->type_name("N");
  command.add_flag("--live", options.live, "Go at the video's own rate, and keep up with it");
  command.add_option("--deadline-ms", options.deadline_ms, "The time that each frame may take")
      ->type_name("MS");
  command.add_option("--start", options.start, "Begin at this time: 90, 2.5 or 1:30")
      ->type_name("T");
  command.add_option("--duration", options.duration, "Stop after this much video")->type_name("T");
  command.add_option("--codec", options.codec, "h264, hevc, vp9, av1, ffv1, or any libav encoder")
      ->type_name("NAME");
  command.add_option("--crf", options.crf, "Quality: lower is better and larger (default 18)")
      ->check(CLI::Range(0.0, 63.0).description(""))
      ->type_name("N");
  command.add_flag("-y", options.overwrite, "Replace OUT if it exists");
  command.callback([&] { run_upscale(shared, options); });
}

void add_eval(CLI::App& app, SharedOptions& shared, EvalOptions& options) {
  CLI::App& command = add_command(app, shared, "eval", "Score each exit of a model on pictures",
                                  "  ebbscale eval ~/Pictures --model clean\n"
                                  "  ebbscale eval Set5 --model mine.onnx --json");
  command.add_option("DIR", options.folder, "Pictures to halve, or HR/ and LRx2/ folders of pairs")
      ->required()
      ->type_name("");
  add_model(command, options.model);
  command.callback([&] { run_eval(shared, options); });
}

void add_watch(CLI::App& app, SharedOptions& shared, WatchOptions& options) {
  CLI::App& command =
      add_command(app, shared, "watch", "Print heat, clock and exit each second, as JSON lines",
                  "  ebbscale watch | jq -c '[.gpu_temp_c, .exit]'\n"
                  "  ebbscale watch --history > last-two-hours.jsonl");
  command.get_option("--json")->description("Changes nothing: every line is JSON");
  command.add_flag("--history", options.history, "Print the last two hours instead, and end");
  command.callback([&] { run_watch(shared, options); });
}

int run(int argc, char** argv) {
  CLI::App app("Doubles the resolution of video, through the ebbscaled daemon.", "ebbscale");
  app.set_version_flag("--version", "ebbscale " EBBSCALE_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Example:\n  ebbscale upscale holiday.mp4 holiday-2x.mp4");
  SharedOptions shared;
  add_address(app, shared);

  UpscaleOptions upscale;
  add_upscale(app, shared, upscale);
  EvalOptions eval;
  add_eval(app, shared, eval);
  add_command(app, shared, "status", "Show what the daemon is doing, and why",
              "  ebbscale status\n  ebbscale status --json --address unix:/run/ebbscale.sock")
      .callback([&] { run_status(shared); });
  WatchOptions watch;
  add_watch(app, shared, watch);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw std::invalid_argument(std::string(error.what()) + "; see `ebbscale " +
                                (chosen.empty() ? "" : chosen[0]->get_name() + " ") + "--help`");
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return wrong_usage;
  }
  if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to stdout");
  return 0;
}

}  // namespace
}  // namespace ebbscale::client

int main(int argc, char** argv) {
  namespace client = ebbscale::client;
  // These libraries write to stderr unless their environment says not to.
  setenv("GRPC_VERBOSITY", "NONE", 0);
  setenv("SVT_LOG", "1", 0);
  try {
    return client::run(argc, argv);
  } catch (const std::exception& error) {
    client::say(std::string("ebbscale: ") + error.what());
    return dynamic_cast<const std::invalid_argument*>(&error) ? client::wrong_usage
                                                              : client::failed;
  }
}
