// The daemon's settings: built-in defaults, then the config file, then the command line.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "governor/launch/flush_plan.h"
#include "governor/policies/by_name.h"
#include "kernels/compression/compress.h"
#include "kernels/runtime.h"
#include "proto/unix_socket.h"

namespace ebbscale::daemon {

struct ModelFile {
  std::string name;
  std::filesystem::path path;
};

struct Config {
  std::string listen{proto::default_address};
  std::vector<uid_t> allowed_uids;        // besides the daemon's own, root and Android's shell
  std::vector<std::string> allowed_apps;  // by package name
  std::string log_level = "info";
  governor::Seconds stall_timeout{3600};
  governor::Seconds hang_timeout{20};
  governor::Seconds start_timeout{120};
  std::vector<ModelFile> models;  // the first is the default
  kernels::RuntimeSettings kernels;
  governor::LaunchSettings launch;
  std::optional<kernels::Qos> qos;  // that each model is compressed to when it loads

  std::string policy = governor::default_policy;
  std::optional<double> critical_c;
  std::optional<double> skin_limit_c;
  governor::Seconds milestone_interval = governor::default_milestone_interval;
  bool control_clocks = true;
  std::vector<std::string> clock_devices;  // none leaves it to the device profile
  bool is_private = false;                 // it serves one client, and leaves the device as it is
  std::filesystem::path sysfs_root = "/sys";
  std::filesystem::path profile;  // empty detects the device
  std::string phone;              // a simulated phone that stands in for the device's sensors
  double time_scale = 1;          // its seconds in each real one

  governor::PlannerSettings planner_settings(std::vector<double> clocks_mhz) const {
    return {std::move(clocks_mhz), critical_c, skin_limit_c, milestone_interval};
  }
};

// The defaults, changed by `file` unless it is empty. Throws thermal::ConfigError.
Config load_config(const std::filesystem::path& file);

}  // namespace ebbscale::daemon
