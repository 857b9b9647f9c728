// The user's own config, with the models and the device profile that it names.
#pragma once

#include <string>
#include <vector>

#include "client/phone/bundle.h"

namespace ebbscale::client {

struct OwnFiles {
  std::string config;               // empty for the defaults
  std::vector<std::string> models;  // NAME=FILE, or a FILE, which is named after itself

  bool empty() const { return config.empty() && models.empty(); }
};

// The phone's etc/ folder: ebbscaled.toml, and copies of the files that it names, with their paths
// rewritten. Throws std::invalid_argument if the daemon would refuse the config.
Files gather(const OwnFiles& own, bool may_set_clocks);

}  // namespace ebbscale::client
