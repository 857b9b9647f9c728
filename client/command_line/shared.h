// The flags that several commands take. This folder is all headers, which only main.cc includes,
// because CLI11 is slow to compile.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>
#include <string>

#include "client/commands/shared_options.h"

namespace ebbscale::client {

inline void add_destination(CLI::App& command, SharedOptions& shared) {
  command
      .add_option("--address", shared.daemon.address, "The daemon: unix:PATH or unix-abstract:NAME")
      ->type_name("ADDRESS");
  command.add_option("-s", shared.daemon.serial, "The phone (default: $ANDROID_SERIAL)")
      ->type_name("SERIAL");
}

inline CLI::App& add_command(CLI::App& app, SharedOptions& shared, const std::string& name,
                             const std::string& purpose, const std::string& examples) {
  CLI::App& command = *app.add_subcommand(name, purpose)->footer("Examples:\n" + examples);
  add_destination(command, shared);
  command.add_flag("--json", shared.json, "Print the result as one JSON object");
  return command;
}

inline void add_model(CLI::App& command, std::string& model) {
  command.add_option("--model", model, "One of the daemon's (video, clean), or an .onnx file")
      ->type_name("M");
}

}  // namespace ebbscale::client
