#include "daemon/config.h"

#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "daemon/folders.h"
#include "kernels/system/platform.h"
#include "proto/apps.h"
#include "proto/limits.h"
#include "thermal/sensors/device_profile.h"
#include "thermal/toml_file.h"

namespace ebbscale::daemon {
namespace {

using thermal::TomlFile;

// A phone's GPU takes its memory from the user's apps.
constexpr std::size_t phone_arena_bytes = std::size_t{128} << 20;

constexpr std::array<std::string_view, 4> log_levels{"debug", "info", "warning", "error"};

void read_choice(const TomlFile& toml, std::string_view key,
                 std::span<const std::string_view> choices, std::string& value) {
  value = toml.find<std::string>(key).value_or(value);
  if (std::ranges::find(choices, value) != choices.end()) return;
  std::string list;
  for (const auto choice : choices) list += (list.empty() ? "" : ", ") + std::string(choice);
  toml.reject(key, "must be one of " + list);
}

void read_timeout(const TomlFile& toml, std::string_view key, governor::Seconds& timeout) {
  timeout = governor::Seconds(toml.find<double>(key).value_or(timeout.count()));
  if (timeout.count() < 1 || timeout.count() > 1e7) toml.reject(key, "must be 1 to 10000000");
}

void read_server(const TomlFile& toml, Config& config) {
  constexpr std::string_view uids = "server.allowed_uids";
  constexpr std::string_view apps = "server.allowed_apps";
  try {
    config.listen =
        proto::SocketAddress(toml.find<std::string>("server.listen").value_or(config.listen))
            .text();
  } catch (const std::invalid_argument& error) {
    toml.reject("server.listen", std::string("is wrong: ") + error.what());
  }
  for (const auto uid :
       toml.find<std::vector<std::int64_t>>(uids).value_or(std::vector<std::int64_t>{})) {
    if (uid < 0 || uid >= std::numeric_limits<uid_t>::max())
      toml.reject(uids, "must hold user ids");
    config.allowed_uids.push_back(static_cast<uid_t>(uid));
  }
  config.allowed_apps = toml.find<std::vector<std::string>>(apps).value_or(config.allowed_apps);
  if (!std::ranges::all_of(config.allowed_apps, proto::is_package_name)) {
    toml.reject(apps, "must hold package names, such as \"com.termux\"");
  }
  read_choice(toml, "server.log_level", log_levels, config.log_level);
}

void read_kernels(const TomlFile& toml, kernels::RuntimeSettings& settings) {
  read_choice(toml, "kernels.family", kernels::family_names, settings.family);
  settings.device = toml.find<std::string>("kernels.device").value_or(settings.device);
  if (const auto megabytes = toml.find<std::int64_t>("kernels.arena_mb")) {
    if (*megabytes < 16 || *megabytes > 4096) toml.reject("kernels.arena_mb", "must be 16 to 4096");
    settings.arena_bytes = static_cast<std::size_t>(*megabytes) << 20;
  }
}

std::optional<kernels::Qos> read_qos(const TomlFile& toml) {
  if (toml.names_in("qos").empty()) return std::nullopt;
  const auto width = toml.get<std::int64_t>("qos.width"),
             height = toml.get<std::int64_t>("qos.height");
  if (!proto::frame_size_allowed(width, height)) {
    toml.reject("qos.width", "and qos.height must be a frame size within the limits");
  }
  const auto limit = [&](std::string_view key) {
    const auto value = toml.find<double>(key);
    if (value && *value <= 0) toml.reject(key, "must be above 0");
    return value;
  };
  return kernels::Qos{static_cast<int>(width), static_cast<int>(height), limit("qos.deadline_ms"),
                      limit("qos.memory_mb"), limit("qos.max_loss_db")};
}

void read_launch(const TomlFile& toml, governor::LaunchSettings& settings) {
  const auto& names = governor::launch_mode_names;
  std::string mode(names[static_cast<int>(settings.mode)]);
  read_choice(toml, "launch.mode", names, mode);
  settings.mode = static_cast<governor::LaunchMode>(std::ranges::find(names, mode) - names.begin());
  const auto count = toml.find<std::int64_t>("launch.fixed_count").value_or(settings.fixed_count);
  if (count < 1 || count > 100000) toml.reject("launch.fixed_count", "must be 1 to 100000");
  settings.fixed_count = static_cast<int>(count);
}

void read_planner(const TomlFile& toml, Config& config) {
  config.skin_limit_c = toml.find<double>("governor.skin_limit_c");
  if (config.skin_limit_c && (*config.skin_limit_c < 25 || *config.skin_limit_c > 70)) {
    toml.reject("governor.skin_limit_c", "must be from 25 to 70, in °C");
  }
  if (const auto ms = toml.find<double>("governor.milestone_ms")) {
    if (*ms < 0 || *ms > 1000) toml.reject("governor.milestone_ms", "must be from 0 to 1000");
    config.milestone_interval = governor::Seconds(*ms / 1000);
  }
  config.control_clocks = toml.find<bool>("clocks.control").value_or(config.control_clocks);
  config.clock_devices =
      toml.find<std::vector<std::string>>("clocks.devices").value_or(config.clock_devices);
}

}  // namespace

Config load_config(const std::filesystem::path& file) {
  Config config;
  config.kernels.state_dir = default_state_dir();
  if (kernels::on_android()) config.kernels.arena_bytes = phone_arena_bytes;
  for (const std::string name : {"video", "clean"}) {
    config.models.push_back({name, shipped_files() / "models" / (name + ".onnx")});
  }
  if (file.empty()) return config;

  const TomlFile toml(file, {"server.listen",
                             "server.allowed_uids",
                             "server.allowed_apps",
                             "server.log_level",
                             "server.state_dir",
                             "server.stall_timeout_s",
                             "kernels.family",
                             "kernels.device",
                             "kernels.arena_mb",
                             "kernels.hang_timeout_s",
                             "kernels.start_timeout_s",
                             "qos.width",
                             "qos.height",
                             "qos.deadline_ms",
                             "qos.memory_mb",
                             "qos.max_loss_db",
                             "launch.mode",
                             "launch.fixed_count",
                             "models.*",
                             "governor.policy",
                             "governor.critical_c",
                             "governor.skin_limit_c",
                             "governor.milestone_ms",
                             "clocks.control",
                             "clocks.devices",
                             "thermal.profile"});
  read_server(toml, config);
  read_timeout(toml, "server.stall_timeout_s", config.stall_timeout);
  read_timeout(toml, "kernels.hang_timeout_s", config.hang_timeout);
  read_timeout(toml, "kernels.start_timeout_s", config.start_timeout);
  read_kernels(toml, config.kernels);
  read_launch(toml, config.launch);
  config.qos = read_qos(toml);
  read_planner(toml, config);
  read_choice(toml, "governor.policy", governor::policy_names, config.policy);
  config.critical_c = thermal::find_critical_c(toml, "governor.critical_c");
  const auto folder = file.parent_path();
  if (const auto profile = toml.find<std::string>("thermal.profile")) {
    config.profile = folder / *profile;
  }
  if (const auto state_dir = toml.find<std::string>("server.state_dir")) {
    config.kernels.state_dir = folder / *state_dir;
  }
  for (const std::string& name : toml.names_in("models")) {
    const auto path = folder / toml.get<std::string>("models." + name);
    const auto same = std::ranges::find(config.models, name, &ModelFile::name);
    (same == config.models.end() ? config.models.emplace_back() : *same) = {name, path};
  }
  return config;
}

}  // namespace ebbscale::daemon
