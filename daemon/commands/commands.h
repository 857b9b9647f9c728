// The subcommands. Each throws on failure; main.cc turns that into one line and an exit status.
#pragma once

#include "daemon/config.h"
#include "proto/apps.h"

namespace ebbscale::daemon {

struct ServeOptions {
  std::string ready_file, secret_file;  // empty if not given
};

// Runs until SIGINT or SIGTERM.
void serve(const Config& config, const ServeOptions& options);
// Puts back the clocks that a killed daemon left set.
void restore(const Config& config);

// Checks a config, and prints the keys that it sets as one JSON object.
void print_config(const std::filesystem::path& file);
// Prints a config's allowed apps, one a line. To change them, it writes the file anew.
void edit_apps(const std::filesystem::path& file, const proto::AppChanges& changes);

struct BenchOptions {
  int width = 0;
  int height = 0;
  int exit = 0;  // 0 is the deepest
  double seconds = 2;
  bool json = false;
};

struct CompressOptions {
  std::string input, output;
  kernels::Qos qos;
  bool overwrite = false;
  bool json = false;
};

void compress(const Config& config, const CompressOptions& options);

struct CalibrateOptions {
  bool quick = false;
  bool json = false;
};

void calibrate(const Config& config, const CalibrateOptions& options);

// The policies that only `simulate` has: one exit and one clock throughout, and bands of headroom.
inline constexpr const char* fixed_policy = "fixed";
inline constexpr const char* bands_policy = "bands";

struct SimulateOptions {
  std::string phone = "reference";
  int width = 960;
  int height = 540;
  double fps = 30;  // 0 is unpaced
  double minutes = 30;
  std::string policy;  // empty compares those that `serve` has
  std::optional<double> ambient_c;
  int exit = 0;  // 0 leaves it to the policy
  std::optional<double> gpu_mhz;
  std::uint64_t seed = 1;
  std::string save;
  bool json = false;
};

// These take the config's first model.
void bench(const Config& config, const BenchOptions& options);
void selftest(const Config& config);
void simulate(const Config& config, const SimulateOptions& options);

}  // namespace ebbscale::daemon
