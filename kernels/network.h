// A graph's kernels, built for one device, with a route through them for each exit.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kernels/frame_format.h"
#include "kernels/kernel.h"

namespace ebbscale::kernels {

// Indices into a family's tiles and work-groups.
struct Variant {
  int tile = 0;
  int work_group = 0;
};

// By layer_options(), so layers of one shape share a variant. Others get the default.
using Variants = std::map<std::string, Variant>;

// A layer, with the arena's slots for its tensors. Slot 0 is the model's input.
struct Stop {
  int layer = 0;
  int input = 0;
  int residual = 0;
  int output = 0;  // not for an exit, which writes the picture
};

class Network {
 public:
  struct Kernels {
    Kernel import;
    Kernel chroma;
    std::vector<Kernel> layers;
  };

  Network(ProgramCache& programs, std::shared_ptr<const Family> family, Graph graph,
          const Variants& variants = {});

  const Graph& graph() const { return graph_; }
  const Family& family() const { return *family_; }
  const Kernels& kernels(const FrameFormat& format) const;
  cl_mem stage_constants(int layer) const { return stage_constants_[layer].get(); }

  // Exits count from 1.
  const std::vector<Stop>& route(int exit) const { return routes_.at(exit - 1); }
  // The rows by which a strip must overlap its neighbours, for any exit.
  struct Overlap {
    int needed;  // for the right result
    int exact;   // for the same rounding too
  };
  Overlap overlap() const { return overlap_; }
  // What each slot must hold to run any exit on a strip of this many rows.
  std::vector<Storage> slots(const FrameFormat& format, int rows) const;

 private:
  std::shared_ptr<const Family> family_;
  Graph graph_;
  std::vector<Kernels> kernels_;  // one for each precision that differs
  std::vector<MemoryHandle> stage_constants_;
  std::vector<std::vector<Stop>> routes_;
  Overlap overlap_;
};

// Network::slots, without building any kernel.
std::vector<Storage> slots_for(const Family& family, const Graph& graph, const FrameFormat& format,
                               int rows);

inline Precision precision_of(const FrameFormat& format) {
  return format.bit_depth > 8 ? Precision::fine : Precision::normal;
}

}  // namespace ebbscale::kernels
