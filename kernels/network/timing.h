// Times a session on moving frames, for bench, the tuner and compression.
#pragma once

#include <chrono>
#include <vector>

#include "kernels/frames/session.h"

namespace ebbscale::kernels {

struct FrameTimes {
  std::vector<double> frames_ms;                 // any copies of the driver's included
  std::vector<std::vector<double>> launches_ms;  // for each launch, each frame's
};

// At least so many frames, for at least so long, after two that take the memory.
FrameTimes time_frames(Session& session, int exit, std::size_t fewest,
                       std::chrono::duration<double> duration = {});

}  // namespace ebbscale::kernels
