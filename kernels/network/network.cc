#include "kernels/network/network.h"

#include "kernels/families/chain_recipe.h"

namespace ebbscale::kernels {

std::vector<Precision> precisions_of(const Family& family, const Graph& graph) {
  if (family.depends_on_precision(graph)) return {Precision::normal, Precision::fine};
  return {Precision::normal};
}

Network::Kernels build_outer_kernels(ProgramCache& programs, const Family& family,
                                     const Graph& graph, Precision precision) {
  const auto groups = family.work_groups();
  Network::Kernels kernels{Kernel(programs, family.chroma(), groups[0])};
  if (graph.uses_history()) {
    // There are few blocks, and the smallest group spreads them furthest.
    kernels.motion = Network::MotionKernels{Kernel(programs, family.pyramid(), groups[0]),
                                            Kernel(programs, family.search(), groups.back()),
                                            Kernel(programs, family.warp(precision), groups[0])};
  }
  return kernels;
}

Network::Network(ProgramCache& programs, std::shared_ptr<const Family> family, Graph graph,
                 const Variants& variants)
    : family_(std::move(family)),
      graph_(std::move(graph)),
      chains_(family_->chains(graph_)),
      compute_units_(programs.device().info().compute_units) {
  for (const Precision precision : precisions_of(*family_, graph_)) {
    Kernels& kernels =
        kernels_.emplace_back(build_outer_kernels(programs, *family_, graph_, precision));
    for (const Chain& chain : chains_) {
      const auto found = variants.find(shape_of(graph_, chain));
      const Variant variant = found == variants.end() ? Variant{} : found->second;
      kernels.chains.emplace_back(programs, family_->chain(graph_, chain, precision, variant.tile),
                                  family_->work_groups().at(variant.work_group));
    }
  }
}

const Network::Kernels& Network::kernels(const FrameFormat& format) const {
  return precision_of(format) == Precision::fine ? kernels_.back() : kernels_.front();
}

}  // namespace ebbscale::kernels
