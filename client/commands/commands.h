// The subcommands: each is a struct of options, a function in a file of its own, and a few lines
// in main.cc. One that fails throws: std::invalid_argument if the fault is in the command line.
#pragma once

#include <optional>
#include <string>

namespace ebbscale::client {

// What every command takes.
struct SharedOptions {
  std::string address;
  bool json = false;
};

struct UpscaleOptions {
  std::string input;
  std::string output;
  std::string model;
  int exit = 0;  // 0 leaves it to the daemon's policy
  bool live = false;
  std::optional<double> deadline_ms;
  std::string start;
  std::string duration;
  std::string codec;
  std::optional<double> crf;
  bool overwrite = false;
};

struct EvalOptions {
  std::string folder;
  std::string model;
};

struct WatchOptions {
  bool history = false;
};

void run_upscale(const SharedOptions& shared, const UpscaleOptions& options);
void run_eval(const SharedOptions& shared, const EvalOptions& options);
void run_status(const SharedOptions& shared);
void run_watch(const SharedOptions& shared, const WatchOptions& options);

}  // namespace ebbscale::client
