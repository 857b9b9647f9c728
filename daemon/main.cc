// The command line of `ebbscaled`.
#include <spdlog/fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <cstdio>

#include "daemon/commands/commands.h"
#include "daemon/folders.h"
#include "daemon/logs.h"
#include "proto/help.h"
#include "thermal/toml_file.h"

namespace ebbscale::daemon {
namespace {

constexpr int failed = 1;
constexpr int wrong_usage = 2;

// The flags that override the config. Empty means not given.
struct Flags {
  std::string config, state_dir, kernels, device, listen, sysfs_root, policy, phone;
  double time_scale = 1;
  std::vector<std::string> models;
  bool is_private = false;
};

// NAME=FILE, or a FILE, which is named after itself.
ModelFile parse_model(const std::string& text) {
  const auto split = text.find('=');
  if (split == 0 || split == std::string::npos || std::filesystem::exists(text)) {
    return {std::filesystem::path(text).stem(), text};
  }
  return {text.substr(0, split), text.substr(split + 1)};
}

Config configure(const Flags& flags) {
  Config config = load_config(flags.config);
  const auto apply = [](auto& setting, const std::string& flag) {
    if (!flag.empty()) setting = flag;
  };
  apply(config.kernels.state_dir, flags.state_dir);
  apply(config.kernels.family, flags.kernels);
  apply(config.kernels.device, flags.device);
  apply(config.listen, flags.listen);
  apply(config.sysfs_root, flags.sysfs_root);
  apply(config.policy, flags.policy);
  config.phone = flags.phone;
  config.is_private = flags.is_private;
  config.time_scale = flags.time_scale;
  if (!flags.models.empty()) config.models.clear();
  for (const std::string& text : flags.models) {
    const ModelFile model = parse_model(text);
    if (std::ranges::count(config.models, model.name, &ModelFile::name) > 0) {
      throw std::invalid_argument("two models are named " + model.name + "; write NAME=FILE");
    }
    config.models.push_back(model);
  }
  spdlog::set_level(spdlog::level::from_str(flags.is_private ? "error" : config.log_level));
  return config;
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& purpose,
                      const std::string& example) {
  return *app.add_subcommand(name, purpose)
              ->fallthrough()
              ->footer("Also takes the options of `ebbscaled --help`.\n\nExample:\n  " + example);
}

void add_size(CLI::App& command, int& width, int& height) {
  const auto parse = [&](const std::string& text) {
    char more = 0;
    if (std::sscanf(text.c_str(), "%9dx%9d%c", &width, &height, &more) != 2) {
      throw CLI::ValidationError("--size", "write it as 960x540");
    }
  };
  command.add_option_function<std::string>("--size", parse, "Of the input")->type_name("WxH");
}

void add_model_file(CLI::App& command, Flags& flags) {
  command.add_option("--model", flags.models, "An .onnx file (default: the video model)")
      ->expected(1)
      ->type_name("FILE");
}

// CLI::Range lets "nan" through.
CLI::Validator within(double low, double high) {
  const auto check = [=](const std::string& text) {
    char* end = nullptr;
    const double number = std::strtod(text.c_str(), &end);
    if (*end == '\0' && number >= low && number <= high) return std::string();
    return fmt::format("{} is not a number from {:g} to {:g}", text, low, high);
  };
  return {check, ""};
}

void add_policy(CLI::App& command, std::string& policy, const std::string& by_default,
                std::vector<std::string> names = {}) {
  names.insert(names.begin(), governor::policy_names.begin(), governor::policy_names.end());
  command
      .add_option("--policy", policy,
                  fmt::format("{} (default: {})", fmt::join(names, ", "), by_default))
      ->check(CLI::IsMember(names).description(""))
      ->type_name("NAME");
}

void add_sysfs_root(CLI::App& command, Flags& flags) {
  command.add_option("--sysfs-root", flags.sysfs_root, "Stands for /sys")
      ->check(CLI::ExistingDirectory.description(""))
      ->type_name("DIR");
}

void add_serve(CLI::App& app, Flags& flags, ServeOptions& options) {
  CLI::App& command = add_command(app, "serve", "Serve frames over gRPC until stopped",
                                  "ebbscaled serve --listen unix:/run/ebbscale.sock");
  command.add_option("--listen", flags.listen, "unix:PATH or unix-abstract:NAME")
      ->type_name("ADDRESS");
  command.add_option("--model", flags.models, "Serve this model, not the shipped ones; repeatable")
      ->allow_extra_args(false)
      ->type_name("NAME=FILE");
  add_sysfs_root(command, flags);
  add_policy(command, flags.policy, governor::default_policy);
  command.add_option("--phone", flags.phone, "Take heat and clocks from this simulated phone")
      ->type_name("FILE");
  command.add_option("--time-scale", flags.time_scale, "Run that phone N times as fast as life")
      ->check(within(0.1, 1000))
      ->needs("--phone")
      ->type_name("N");
  command.add_flag("--private", flags.is_private, "For one client: set no clocks, log only errors");
  command
      .add_option("--ready-file", options.ready_file,
                  "Create this file once the start has succeeded")
      ->type_name("FILE");
  command
      .add_option("--secret-file", options.secret_file,
                  "Write here the secret that proves this daemon through adb")
      ->type_name("FILE");
  command.callback([&] { serve(configure(flags), options); });
}

void add_restore(CLI::App& app, Flags& flags) {
  CLI::App& command = add_command(app, "restore", "Put back the clocks that a killed daemon set",
                                  "ebbscaled restore");
  add_sysfs_root(command, flags);
  command.callback([&] { restore(configure(flags)); });
}

void add_config(CLI::App& app, Flags& flags) {
  add_command(app, "config", "Check a config, and print what it sets as one JSON object",
              "ebbscaled config --config mine.toml")
      .needs(app.get_option("--config"))
      ->callback([&] { print_config(flags.config); });
}

void add_apps(CLI::App& app, Flags& flags, proto::AppChanges& changes) {
  CLI::App& command = add_command(app, "apps", "List or change the Android apps in a config",
                                  "ebbscaled apps --config mine.toml --allow-app com.termux");
  command.needs(app.get_option("--config"));
  command.add_option("--allow-app", changes.allow, "Let these in")->type_name("PACKAGE");
  command.add_option("--deny-app", changes.deny, "Take that back")->type_name("PACKAGE");
  command.callback([&] { edit_apps(flags.config, changes); });
}

void add_bench(CLI::App& app, Flags& flags, BenchOptions& options) {
  CLI::App& command = add_command(app, "bench", "Time one exit, and each of its kernels",
                                  "ebbscaled bench --size 960x540 --exit 5");
  add_size(command, options.width, options.height);
  command.get_option("--size")->required();
  command.add_option("--exit", options.exit, "1 is the cheapest (default: the deepest)")
      ->check(CLI::Range(1, 256).description(""))
      ->type_name("N");
  add_model_file(command, flags);
  command.add_option("--seconds", options.seconds, "How long to measure for (default 2)")
      ->check(CLI::Range(0.0, 3600.0).description(""))
      ->type_name("S");
  command.add_flag("--json", options.json, "Print the result as one JSON object");
  command.callback([&] { bench(configure(flags), options); });
}

void add_compress(CLI::App& app, Flags& flags, CompressOptions& options) {
  CLI::App& command =
      add_command(app, "compress", "Shrink a model until it meets a deadline or a memory cap here",
                  "ebbscaled compress mine.onnx small.onnx --size 960x540 --deadline-ms 33");
  command.add_option("IN", options.input, "An .onnx file")->required()->type_name("");
  command.add_option("OUT", options.output, "The one to write")->required()->type_name("");
  kernels::Qos& qos = options.qos;
  add_size(command, qos.width, qos.height);
  command.get_option("--size")->required();
  command.add_option("--deadline-ms", qos.deadline_ms, "For a frame at the deepest exit kept")
      ->check(within(0.001, 1e6))
      ->type_name("MS");
  command.add_option("--memory-mb", qos.memory_mb, "For activations and weights")
      ->check(within(0.001, 1e6))
      ->type_name("MB");
  command.add_option("--max-loss-db", qos.max_loss_db, "Fail rather than lose more")
      ->check(within(0, 100))
      ->type_name("DB");
  command.add_flag("-y", options.overwrite, "Replace OUT if it exists");
  command.add_flag("--json", options.json, "Print the result as one JSON object");
  command.callback([&] { compress(configure(flags), options); });
}

void add_calibrate(CLI::App& app, Flags& flags, CalibrateOptions& options) {
  CLI::App& command = add_command(app, "calibrate", "Measure how many kernels to issue a flush",
                                  "ebbscaled calibrate --quick");
  command.add_flag("--quick", options.quick, "A smaller grid, as `serve` measures by itself");
  command.add_flag("--json", options.json, "Print the whole table as one JSON object");
  command.callback([&] { calibrate(configure(flags), options); });
}

void add_simulate(CLI::App& app, Flags& flags, SimulateOptions& options) {
  CLI::App& command =
      add_command(app, "simulate", "Run policies on a simulated phone, in virtual time",
                  "ebbscaled simulate --phone paper --size 960x540 --fps 0");
  command.add_option("--phone", options.phone, "A file, or a shipped phone (default reference)")
      ->type_name("FILE");
  add_size(command, options.width, options.height);
  command.get_option("--size")->description("Of the input (default 960x540)");
  command.add_option("--fps", options.fps, "Frames a second; 0 is unpaced (default 30)")
      ->check(within(0, 1000))
      ->type_name("N");
  command.add_option("--minutes", options.minutes, "Of virtual time (default 30)")
      ->check(within(0.001, 1440))
      ->type_name("N");
  add_policy(command, options.policy, "compare them", {fixed_policy, bands_policy});
  add_model_file(command, flags);
  command.add_option("--ambient-c", options.ambient_c, "The air, in place of the phone file's")
      ->check(within(-40, 80))
      ->type_name("C");
  command.add_option("--exit", options.exit, "Pin an exit; 1 is the cheapest")
      ->check(within(1, 256))
      ->type_name("N");
  command.add_option("--gpu-mhz", options.gpu_mhz, "For --policy fixed: one of the phone's clocks")
      ->type_name("F");
  command.add_option("--seed", options.seed, "Of the noise (default 1)")->type_name("N");
  command.add_option("--save", options.save, "Write each second's sample to this file")
      ->type_name("RUN");
  command.add_flag("--json", options.json, "Print the result as one JSON object");
  command.callback([&] { simulate(configure(flags), options); });
}

void add_selftest(CLI::App& app, Flags& flags) {
  CLI::App& command =
      add_command(app, "selftest", "Check and time the kernels on this device, for a bug report",
                  "ebbscaled selftest --kernels gpu");
  add_model_file(command, flags);
  command.callback([&] { selftest(configure(flags)); });
}

int run(int argc, char** argv) {
  CLI::App app("Doubles the resolution of video frames on an OpenCL device.", "ebbscaled");
  proto::keep_examples_as_written(*app.get_formatter());
  app.set_version_flag("--version", "ebbscaled " EBBSCALE_VERSION);
  app.require_subcommand(0, 1);
  Flags flags;
  app.add_option("--config", flags.config, "A TOML file of settings")->type_name("FILE");
  app.add_option(
         "--state-dir", flags.state_dir,
         "For compiled kernels and measurements (default " + default_state_dir().string() + ")")
      ->type_name("DIR");
  app.add_option("--kernels", flags.kernels, "The kernel family")
      ->check(CLI::IsMember(
          std::vector<std::string>(kernels::family_names.begin(), kernels::family_names.end())))
      ->type_name("");
  app.add_option("--device", flags.device, "Part of an OpenCL device's or platform's name")
      ->type_name("NAME");

  ServeOptions serve_options;
  add_serve(app, flags, serve_options);
  add_restore(app, flags);
  add_config(app, flags);
  proto::AppChanges app_changes;
  add_apps(app, flags, app_changes);
  BenchOptions bench_options;
  add_bench(app, flags, bench_options);
  CompressOptions compress_options;
  add_compress(app, flags, compress_options);
  CalibrateOptions calibrate_options;
  add_calibrate(app, flags, calibrate_options);
  SimulateOptions simulate_options;
  add_simulate(app, flags, simulate_options);
  add_selftest(app, flags);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(std::string(error.what()) + "; see --help");
  }
  if (!app.get_subcommands().empty()) return 0;
  std::fputs(app.help().c_str(), stderr);
  return wrong_usage;
}

}  // namespace
}  // namespace ebbscale::daemon

int main(int argc, char** argv) {
  try {
    ebbscale::daemon::start_logging();
    return ebbscale::daemon::run(argc, argv);
  } catch (const std::exception& error) {
    ebbscale::daemon::log_fatal(error.what());
    const bool users_mistake = dynamic_cast<const std::invalid_argument*>(&error) ||
                               dynamic_cast<const ebbscale::thermal::ConfigError*>(&error);
    return users_mistake ? ebbscale::daemon::wrong_usage : ebbscale::daemon::failed;
  }
}
