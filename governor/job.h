#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace ebbscale::governor {

// One of a model's exits, in plain numbers.
struct ExitProfile {
  double macs_per_pixel = 0;
  std::optional<double> psnr_db;
};

// A stream of like frames. Exits are counted from 1, the cheapest.
struct Job {
  std::vector<ExitProfile> exits;
  std::int64_t pixels = 0;  // of an input frame
  double fps = 0;           // 0 is unpaced: each frame starts when the last one ends
  std::optional<int> pinned_exit;

  int deepest_exit() const { return static_cast<int>(exits.size()); }
};

}  // namespace ebbscale::governor
