// Runs, and the files that they are saved in.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "proto/ebbscale.pb.h"

namespace ebbscale::client {

struct Run {
  std::string name;
  v1::History history;  // it has samples, in order of time

  bool throttled() const { return std::ranges::any_of(history.samples(), &v1::Sample::throttled); }
  double duration_s() const {
    return history.samples().rbegin()->time_s() - history.samples(0).time_s();
  }
};

// Throws for a file that is empty, foreign, damaged, or of a newer version.
Run load_run(const std::string& path);
// Each is named for its file; by the whole path, where two files have one name.
std::vector<Run> load_runs(const std::vector<std::string>& paths);

}  // namespace ebbscale::client
