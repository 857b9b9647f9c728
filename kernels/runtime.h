// The way in to kernels/: opens a device, and turns graphs into networks that are known to work.
#pragma once

#include <filesystem>
#include <string>

#include "kernels/frames/session.h"

namespace ebbscale::kernels {

struct RuntimeSettings {
  std::string family = "auto";
  std::string device;  // part of its name or its platform's; empty takes the best
  std::size_t arena_bytes = Arena::default_budget_bytes;
  std::filesystem::path state_dir;
};

struct PreparedNetwork {
  Network network;
  std::string fallback_reason;  // why it runs on the plain kernels; empty if it was not forced to
};

class Runtime {
 public:
  explicit Runtime(RuntimeSettings settings);

  const Device& device() const { return device_; }
  ProgramCache& programs() { return programs_; }
  Lane make_lane() const { return Lane(device_, settings_.arena_bytes); }
  std::shared_ptr<const Family> family() const;

  // Builds, tunes and checks the kernels. If they fail, it takes the plain ones; if those fail too,
  // it throws.
  PreparedNetwork prepare(const Graph& graph);

 private:
  Network checked_network(const std::shared_ptr<const Family>& family, const Graph& graph);

  RuntimeSettings settings_;
  Device device_;
  ProgramCache programs_;
};

}  // namespace ebbscale::kernels
