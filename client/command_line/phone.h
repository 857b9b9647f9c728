// The commands that install and look after the daemon on a phone.
#pragma once

#include "client/command_line/shared.h"
#include "client/commands/deploy.h"
#include "client/commands/doctor.h"
#include "client/commands/service.h"

namespace ebbscale::client {

// A command that has no use for --address, and says so if given one.
inline CLI::App& add_phone_command(CLI::App& app, SharedOptions& shared, const std::string& name,
                                   const std::string& purpose, const std::string& examples) {
  CLI::App& command = add_command(app, shared, name, purpose, examples);
  command.get_option("--address")->group("");
  return command;
}

inline void add_deploy(CLI::App& app, SharedOptions& shared) {
  const auto options = std::make_shared<DeployOptions>();
  CLI::App& command =
      add_phone_command(app, shared, "deploy", "Install the daemon on a phone, and start it",
                        "  ebbscale deploy\n"
                        "  ebbscale deploy -s 9A271FFAZ --route init --reboot\n"
                        "  ebbscale deploy --config mine.toml --model anime=artcnn.onnx\n"
                        "  ebbscale deploy --allow-app com.termux");
  command.add_option("--bundle", options->bundle, "Default: the one from scripts/build-android")
      ->type_name("FILE");
  command.add_option("--config", options->own.config, "Your own, with the files that it names")
      ->type_name("FILE");
  command.add_option("--model", options->own.models, "Serve this model too; repeatable")
      ->allow_extra_args(false)
      ->type_name("NAME=FILE");
  command.add_option("--allow-app", options->apps.allow, "Let this app use the daemon; repeatable")
      ->allow_extra_args(false)
      ->type_name("PACKAGE");
  command.add_option("--deny-app", options->apps.deny, "Take that back; repeatable")
      ->allow_extra_args(false)
      ->type_name("PACKAGE");
  command.add_option("--route", options->method, "Default: the best that the phone's root allows")
      ->check(CLI::IsMember({"init", "module", "trial"}).description(""))
      ->type_name("init|module|trial");
  command.add_flag("--reboot", options->reboot,
                   "Allow reboots, and disabling verity for route init");
  command.callback([&shared, options] { run_deploy(shared, *options); });
}

inline void add_logs(CLI::App& app, SharedOptions& shared) {
  const auto options = std::make_shared<LogsOptions>();
  CLI::App& command = add_phone_command(app, shared, "logs", "Print the log of a phone's daemon",
                                        "  ebbscale logs\n  ebbscale logs -f -s 9A271FFAZ");
  command.add_flag("-f,--follow", options->follow, "Go on until Ctrl-C");
  command.callback([&shared, options] { run_logs(shared, *options); });
}

inline void add_phone_commands(CLI::App& app, SharedOptions& shared) {
  add_deploy(app, shared);
  add_phone_command(app, shared, "start", "Start a phone's daemon, and wait until it is healthy",
                    "  ebbscale start -s 9A271FFAZ")
      .callback([&shared] { run_start(shared); });
  add_phone_command(app, shared, "stop", "Stop a phone's daemon, and give back its clocks",
                    "  ebbscale stop -s 9A271FFAZ")
      .callback([&shared] { run_stop(shared); });
  add_logs(app, shared);
  add_phone_command(app, shared, "undeploy", "Remove the daemon and all its files from a phone",
                    "  ebbscale undeploy -s 9A271FFAZ")
      .callback([&shared] { run_undeploy(shared); });
  add_command(app, shared, "doctor",
              "Check each link from here to the clocks, and say what to mend",
              "  ebbscale doctor\n  ebbscale doctor --address unix-abstract:ebbscale")
      .callback([&shared] { run_doctor(shared); });
}

}  // namespace ebbscale::client
