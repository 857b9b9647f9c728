// Where a graph's tensors lie in the arena, and the strips that make a frame fit there.
#pragma once

#include <map>
#include <vector>

#include "kernels/frames/arena.h"
#include "kernels/frames/format.h"

namespace ebbscale::kernels {

// The arena's slot for each tensor that an exit's chains read or write.
std::map<int, int> assign_slots(const Graph& graph, const std::vector<Chain>& chains, int exit);

// What each slot must hold to run any exit on a strip of this many rows.
std::vector<Storage> slots_for(const Family& family, const Graph& graph, const FrameFormat& format,
                               int rows);

// The rows of the frame that run together, and those of them that go into the picture.
struct Strip {
  int top = 0, rows = 0, keep_first = 0, keep_end = 0;
};

// As few as the arena allows. Throws if it cannot hold any.
std::vector<Strip> plan_strips(const Family& family, const Graph& graph, const FrameFormat& format,
                               const Arena& arena);

}  // namespace ebbscale::kernels
