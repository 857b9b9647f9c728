// The way in to kernels/: opens a device, and turns graphs into networks that are known to work.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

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
  // "runs on the slower plain kernels, since ..."; empty on the kernels that were asked for.
  std::string note;
};

class Runtime {
 public:
  explicit Runtime(RuntimeSettings settings);

  const Device& device() const { return device_; }
  ProgramCache& programs() { return programs_; }
  Lane make_lane() const { return Lane(device_, settings_.arena_bytes); }
  std::shared_ptr<const Family> family() const;
  // The family asked for; then the same in float, if that differs; then the plain one.
  std::vector<std::shared_ptr<const Family>> families(const Graph& graph) const;

  // Builds, tunes and checks the first of families() that works. Throws if none does.
  PreparedNetwork prepare(const Graph& graph);

 private:
  RuntimeSettings settings_;
  Device device_;
  ProgramCache programs_;
};

}  // namespace ebbscale::kernels
