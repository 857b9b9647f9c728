#include "kernels/network.h"

#include <algorithm>
#include <set>

namespace ebbscale::kernels {
namespace {

// The rows that cl/stages.cl reads.
std::vector<float> pack_stages(const Layer& layer) {
  const std::vector<float> gain(layer.out_channels, layer.residual ? layer.residual->gain : 0);
  std::vector<float> packed;
  for (const auto* row :
       {&layer.bias, &gain, &layer.slope, &layer.low, &layer.high, &layer.shift}) {
    const std::size_t start = packed.size();
    packed.insert(packed.end(), row->begin(), row->end());
    packed.resize(start + round_up(layer.out_channels, 16));
  }
  return packed;
}

// Gives each tensor the lowest slot that holds nothing still to be read.
std::vector<Stop> plan_route(const Graph& graph, int exit) {
  const std::vector<int> layers = graph.layers_for(exit);
  std::map<int, int> last_reader;
  for (const int index : layers) {
    for (const int source : graph.layers[index].sources()) last_reader[source] = index;
  }
  std::map<int, int> slot_of{{model_input, 0}};
  std::set<int> taken;
  std::vector<Stop> route;
  for (const int index : layers) {
    const Layer& layer = graph.layers[index];
    int slot = 1;
    while (taken.contains(slot)) ++slot;
    taken.insert(slot_of[index] = slot);
    route.push_back({index, slot_of.at(layer.input), slot_of.at(layer.sources().back()), slot});
    for (const int source : layer.sources()) {
      if (last_reader[source] == index) taken.erase(slot_of.at(source));
    }
  }
  return route;
}

std::vector<std::vector<Stop>> plan_routes(const Graph& graph) {
  std::vector<std::vector<Stop>> routes;
  for (int exit = 1; exit <= graph.exit_count(); ++exit) routes.push_back(plan_route(graph, exit));
  return routes;
}

std::vector<Storage> slots_on(const std::vector<std::vector<Stop>>& routes, const Family& family,
                              const Graph& graph, const FrameFormat& format, int rows) {
  const auto storage = [&](int tensor) {
    return family.storage(graph, tensor, format.width, rows, precision_of(format));
  };
  std::vector slots{storage(model_input)};
  for (const auto& route : routes) {
    for (const Stop& stop : route) {
      if (graph.layers[stop.layer].is_exit) continue;
      slots.resize(std::max<std::size_t>(slots.size(), stop.output + 1));
      slots[stop.output] =
          std::ranges::max(slots[stop.output], storage(stop.layer), {}, &Storage::bytes);
    }
  }
  return slots;
}

// The farthest that any layer's pixel depends on the input, given how far each layer reads.
int reach_of(const Graph& graph, auto rows_read) {
  std::map<int, int> reach;
  int farthest = 0;
  for (int index = 0; index < std::ssize(graph.layers); ++index) {
    const Layer& layer = graph.layers[index];
    reach[index] = std::max(reach[layer.input] + rows_read(layer), reach[layer.sources().back()]);
    farthest = std::max(farthest, reach[index]);
  }
  return farthest;
}

Network::Kernels build(ProgramCache& programs, const Family& family, const Graph& graph,
                       const Variants& variants, Precision precision) {
  const auto groups = family.work_groups();
  Network::Kernels kernels{Kernel(programs, family.import(precision), groups[0]),
                           Kernel(programs, family.chroma(), groups[0])};
  for (const Layer& layer : graph.layers) {
    const auto found = variants.find(layer_options(graph, layer));
    const Variant variant = found == variants.end() ? Variant{} : found->second;
    kernels.layers.emplace_back(programs, family.layer(graph, layer, precision, variant.tile),
                                groups.at(variant.work_group));
  }
  return kernels;
}

}  // namespace

Network::Network(ProgramCache& programs, std::shared_ptr<const Family> family, Graph graph,
                 const Variants& variants)
    : family_(std::move(family)),
      graph_(std::move(graph)),
      routes_(plan_routes(graph_)),
      overlap_{reach_of(graph_, [](const Layer& layer) { return layer.radius(); }),
               reach_of(graph_, [&](const Layer& layer) { return family_->rows_reached(layer); })} {
  kernels_.push_back(build(programs, *family_, graph_, variants, Precision::normal));
  if (family_->depends_on_precision(graph_)) {
    kernels_.push_back(build(programs, *family_, graph_, variants, Precision::fine));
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

std::vector<Storage> slots_for(const Family& family, const Graph& graph, const FrameFormat& format,
                               int rows) {
  return slots_on(plan_routes(graph), family, graph, format, rows);
}

std::vector<Storage> Network::slots(const FrameFormat& format, int rows) const {
  return slots_on(routes_, *family_, graph_, format, rows);
}

}  // namespace ebbscale::kernels
