#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "thermal/reading.h"

namespace ebbscale::governor {

using thermal::Seconds;

struct LayerProfile {
  int id = 0;  // the same in every exit that runs the layer
  double macs_per_pixel = 0;

  bool operator==(const LayerProfile&) const = default;
};

// One of a model's exits, in plain numbers.
struct ExitProfile {
  double macs_per_pixel = 0;
  std::optional<double> psnr_db;
  std::vector<LayerProfile> layers;  // in order; with none, the exit is one piece of work

  bool operator==(const ExitProfile&) const = default;
};

// A stream of like frames. Exits are counted from 1, the cheapest.
struct Job {
  std::vector<ExitProfile> exits;
  std::int64_t pixels = 0;  // of an input frame
  double fps = 0;           // 0 is unpaced: each frame starts when the last one ends
  std::optional<int> pinned_exit;
  // From a live frame's arrival, or from an unpaced one's start. A live job has one anyway.
  std::optional<Seconds> asked_deadline;
  std::uint64_t stream = 0;  // tells the jobs apart that run at the same time

  int deepest_exit() const { return static_cast<int>(exits.size()); }
  bool live() const { return fps > 0; }
  std::optional<Seconds> deadline() const {
    return asked_deadline || !live() ? asked_deadline : Seconds(1 / fps);
  }
  // A frame waits from its arrival to its start. Only a live frame's deadline runs meanwhile.
  Seconds deadline_spent(Seconds waited) const { return live() ? waited : Seconds(0); }
  // A frame that fell due before it could begin is given up, unless its exit is pinned. The
  // nanosecond is for rounding, where a frame could begin just as the next arrives.
  bool drops(Seconds waited) const {
    return live() && !pinned_exit && is_late(waited, Seconds(1e-9));
  }
  bool is_late(Seconds waited, Seconds took) const {
    return deadline_spent(waited) + took > deadline().value_or(Seconds::max());
  }
  bool operator==(const Job&) const = default;
};

}  // namespace ebbscale::governor
