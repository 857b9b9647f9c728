#include "kernels/graph/fusion.h"

#include <algorithm>
#include <map>

namespace ebbscale::kernels {
namespace {

// The last of a layer's stages that is in use, in the order in which they run.
enum class Stage { linear, early_residual, prelu, clip, shift, late_residual };

Stage last_stage(const Layer& layer) {
  if (layer.residual && layer.residual->after_activation) return Stage::late_residual;
  if (!layer.shift.empty()) return Stage::shift;
  if (!layer.low.empty()) return Stage::clip;
  if (!layer.slope.empty()) return Stage::prelu;
  return layer.residual ? Stage::early_residual : Stage::linear;
}

// `first`, which is linear, followed by the 1x1 weights of `second`.
Layer compose(const Layer& first, const Layer& second) {
  Layer layer = first;
  layer.out_channels = second.out_channels;
  layer.weights.assign(layer.weight_index(layer.out_channels, 0, 0), 0);
  layer.bias.assign(layer.out_channels, 0);
  const std::size_t row = first.weight_index(1, 0, 0);
  for (int out = 0; out < second.out_channels; ++out) {
    for (int middle = 0; middle < second.in_channels; ++middle) {
      const float factor = second.weight(out, middle, 0);
      if (factor == 0) continue;
      for (std::size_t i = 0; i < row; ++i) {
        layer.weights[out * row + i] += factor * first.weights[middle * row + i];
      }
      if (!first.bias.empty()) layer.bias[out] += factor * first.bias[middle];
    }
  }
  return layer;
}

void add_to(std::vector<float>& sums, const std::vector<float>& terms) {
  sums.resize(terms.size());
  std::ranges::transform(sums, terms, sums.begin(), std::plus());
}

// Both in one layer, if the order of the stages allows it. `second` is as the builder left it:
// it does one thing.
std::optional<Layer> join(Layer first, const Layer& second) {
  const Stage reached = last_stage(first);
  if (!second.copies_channels()) {
    return reached == Stage::linear ? std::optional(compose(first, second)) : std::nullopt;
  }
  if (!second.bias.empty()) {
    add_to(reached < Stage::prelu ? first.bias : first.shift, second.bias);
  } else if (second.residual) {
    if (first.residual) return std::nullopt;
    first.residual = second.residual;
    first.residual->after_activation = reached >= Stage::prelu;
  } else if (!second.slope.empty()) {
    if (reached >= Stage::prelu) return std::nullopt;
    first.slope = second.slope;
  } else if (!second.low.empty()) {
    if (reached >= Stage::clip) return std::nullopt;
    first.low = second.low;
    first.high = second.high;
  }
  first.is_exit = second.is_exit;
  return first;
}

}  // namespace

Graph without_unused_layers(Graph graph) {
  std::map<int, int> renumbered{{model_input, model_input}};
  for (int exit = 1; exit <= graph.exit_count(); ++exit) {
    for (const int index : graph.layers_for(exit)) renumbered[index] = 0;
  }
  std::vector<Layer> kept;
  for (auto& [index, new_index] : renumbered) {
    if (index == model_input) continue;
    new_index = static_cast<int>(kept.size());
    Layer& layer = kept.emplace_back(std::move(graph.layers[index]));
    layer.input = renumbered.at(layer.input);
    if (layer.residual) layer.residual->tensor = renumbered.at(layer.residual->tensor);
  }
  graph.layers = std::move(kept);
  for (Exit& exit : graph.exits) exit.layer = renumbered.at(exit.layer);
  return graph;
}

Graph fuse(Graph graph) {
  graph = without_unused_layers(std::move(graph));
  std::map<int, int> readers;
  for (const Layer& layer : graph.layers) {
    for (const int source : layer.sources()) ++readers[source];
  }
  for (Layer& layer : graph.layers) {
    if (layer.macs_per_pixel > 0 || layer.input == model_input || readers[layer.input] > 1)
      continue;
    if (auto joined = join(graph.layers[layer.input], layer)) layer = std::move(*joined);
  }
  return without_unused_layers(std::move(graph));
}

}  // namespace ebbscale::kernels
