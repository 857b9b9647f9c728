#include "kernels/network/network.h"

namespace ebbscale::kernels {
namespace {

// The rows that cl/stages.cl reads.
std::vector<float> pack_stages(const Layer& layer) {
  const std::vector<float> early_gain(layer.out_channels, layer.early ? layer.early->gain : 0);
  const std::vector<float> late_gain(layer.out_channels, layer.late ? layer.late->gain : 0);
  std::vector<float> packed;
  for (const auto* row : {&layer.bias, &early_gain, &layer.slope, &layer.low, &layer.high,
                          &layer.shift, &late_gain}) {
    const std::size_t start = packed.size();
    packed.insert(packed.end(), row->begin(), row->end());
    packed.resize(start + round_up(layer.out_channels, 16));
  }
  return packed;
}

Network::Kernels build(ProgramCache& programs, const Family& family, const Graph& graph,
                       const Variants& variants, Precision precision) {
  Network::Kernels kernels = build_outer_kernels(programs, family, graph, precision);
  for (const Layer& layer : graph.layers) {
    const auto found = variants.find(layer_options(graph, layer));
    const Variant variant = found == variants.end() ? Variant{} : found->second;
    kernels.layers.emplace_back(programs, family.layer(graph, layer, precision, variant.tile),
                                family.work_groups().at(variant.work_group));
  }
  return kernels;
}

}  // namespace

std::vector<Precision> precisions_of(const Family& family, const Graph& graph) {
  if (family.depends_on_precision(graph)) return {Precision::normal, Precision::fine};
  return {Precision::normal};
}

Network::Kernels build_outer_kernels(ProgramCache& programs, const Family& family,
                                     const Graph& graph, Precision precision) {
  const auto groups = family.work_groups();
  Network::Kernels kernels{Kernel(programs, family.import(precision), groups[0]),
                           Kernel(programs, family.chroma(), groups[0])};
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
    : family_(std::move(family)), graph_(std::move(graph)) {
  for (const Precision precision : precisions_of(*family_, graph_)) {
    kernels_.push_back(build(programs, *family_, graph_, variants, precision));
  }
  for (const Layer& layer : graph_.layers) {
    const auto constants = pack_stages(layer);
    stage_constants_.push_back(programs.device().make_buffer(
        CL_MEM_READ_ONLY, constants.size() * sizeof(float), constants.data()));
  }
}

const Network::Kernels& Network::kernels(const FrameFormat& format) const {
  return precision_of(format) == Precision::fine ? kernels_.back() : kernels_.front();
}

}  // namespace ebbscale::kernels
