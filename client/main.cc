// The command line of `ebbscale`.
#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstdlib>

#include "client/command_line/live.h"
#include "client/command_line/phone.h"
#include "client/command_line/runs.h"
#include "client/command_line/video.h"
#include "client/terminal/messages.h"
#include "proto/help.h"

namespace ebbscale::client {
namespace {

constexpr int failed = 1;
constexpr int wrong_usage = 2;

int run(int argc, char** argv) {
  CLI::App app("Doubles the resolution of video, through the ebbscaled daemon.", "ebbscale");
  proto::keep_examples_as_written(*app.get_formatter());
  app.set_version_flag("--version", "ebbscale " EBBSCALE_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Example:\n  ebbscale upscale holiday.mp4 holiday-2x.mp4");
  SharedOptions shared;
  if (const char* serial = std::getenv("ANDROID_SERIAL")) shared.daemon.serial = serial;
  add_destination(app, shared);

  add_video_commands(app, shared);
  add_live_commands(app, shared);
  add_run_commands(app, shared);
  add_phone_commands(app, shared);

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
