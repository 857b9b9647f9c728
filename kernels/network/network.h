// A graph's kernels, built for one device.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/frames/format.h"
#include "kernels/network/kernel.h"

namespace ebbscale::kernels {

// Indices into a family's tiles and work-groups.
struct Variant {
  int tile = 0;
  int work_group = 0;

  bool operator==(const Variant&) const = default;
};

// By shape_of(), so chains of one shape share a variant. Others get the default.
using Variants = std::map<std::string, Variant>;

class Network {
 public:
  struct MotionKernels {
    Kernel pyramid, search, warp;
  };
  struct Kernels {
    Kernel chroma;
    std::optional<MotionKernels> motion;  // if the model uses history
    std::vector<Kernel> chains;
  };

  Network(ProgramCache& programs, std::shared_ptr<const Family> family, Graph graph,
          const Variants& variants = {});

  const Graph& graph() const { return graph_; }
  const Family& family() const { return *family_; }
  const Kernels& kernels(const FrameFormat& format) const;
  const std::vector<Chain>& chains() const { return chains_; }
  int compute_units() const { return compute_units_; }

 private:
  std::shared_ptr<const Family> family_;
  Graph graph_;
  std::vector<Chain> chains_;
  int compute_units_;
  std::vector<Kernels> kernels_;  // one for each precision that differs
};

// Those for which the family has kernels of their own.
std::vector<Precision> precisions_of(const Family& family, const Graph& graph);

// All but the chains': the kernels that have no variants.
Network::Kernels build_outer_kernels(ProgramCache& programs, const Family& family,
                                     const Graph& graph, Precision precision);

inline Precision precision_of(const FrameFormat& format) {
  return format.bit_depth > 8 ? Precision::fine : Precision::normal;
}

}  // namespace ebbscale::kernels
