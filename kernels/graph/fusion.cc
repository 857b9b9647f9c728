#include "kernels/graph/fusion.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace ebbscale::kernels {
namespace {

// The last of a layer's stages that is in use, in the order in which they run.
enum class Stage { linear, early, prelu, clip, sigmoid, shift, factor, late };

Stage last_stage(const Layer& layer) {
  if (layer.late) return Stage::late;
  if (layer.factor) return Stage::factor;
  if (!layer.shift.empty()) return Stage::shift;
  if (layer.sigmoid) return Stage::sigmoid;
  if (!layer.low.empty()) return Stage::clip;
  if (!layer.slope.empty()) return Stage::prelu;
  return layer.early ? Stage::early : Stage::linear;
}

// `first`, which is linear, followed by the 1x1 weights of `second`.
Layer compose(const Layer& first, const Layer& second) {
  Layer layer = first;
  layer.out_channels = second.out_channels;
  layer.bias.assign(layer.out_channels, 0);
  for (Term& term : layer.terms)
    term.weights.assign(term.weight_index(layer.out_channels, 0, 0), 0);
  for (int out = 0; out < second.out_channels; ++out) {
    for (int middle = 0; middle < first.out_channels; ++middle) {
      const float factor = second.terms.front().weight(out, middle, 0);
      if (factor == 0) continue;
      for (std::size_t t = 0; t < layer.terms.size(); ++t) {
        const std::size_t row = first.terms[t].weight_index(1, 0, 0);
        for (std::size_t i = 0; i < row; ++i) {
          layer.terms[t].weights[out * row + i] +=
              factor * first.terms[t].weights[middle * row + i];
        }
      }
      if (!first.bias.empty()) layer.bias[out] += factor * first.bias[middle];
    }
  }
  return layer;
}

void add_to(std::vector<float>& sums, const std::vector<float>& values, float gain = 1) {
  sums.resize(std::max(sums.size(), values.size()));
  for (std::size_t i = 0; i < values.size(); ++i) sums[i] += gain * values[i];
}

// Both in one layer, if the order of the stages allows it. `second` is as the builder left it:
// it does one thing.
std::optional<Layer> join(Layer first, const Layer& second) {
  const Stage reached = last_stage(first);
  if (!second.copies_channels()) {
    return reached == Stage::linear ? std::optional(compose(first, second)) : std::nullopt;
  }
  const Stage wanted = last_stage(second);
  if (!second.bias.empty()) {
    if (first.factor) return std::nullopt;
    add_to(reached < Stage::prelu ? first.bias : first.shift, second.bias);
  } else if (second.early) {
    if (first.late) return std::nullopt;
    (reached == Stage::linear ? first.early : first.late) = second.early;
  } else if (wanted != Stage::linear && reached >= wanted) {
    return std::nullopt;
  }
  if (wanted == Stage::prelu) first.slope = second.slope;
  if (wanted == Stage::clip) std::tie(first.low, first.high) = std::tie(second.low, second.high);
  if (wanted == Stage::sigmoid) first.sigmoid = true;
  if (wanted == Stage::factor) first.factor = second.factor;
  first.is_exit = second.is_exit;
  return first;
}

// A convolution of the model's inputs that is only added to this one becomes more terms of it.
// Those of features stay apart, since a layer of one term can have a faster kernel.
void absorb_addend(Layer& layer, const Layer& addend) {
  if (last_stage(addend) != Stage::linear || addend.out_channels != layer.out_channels ||
      !std::ranges::all_of(addend.sources(), is_input) ||
      layer.terms.size() + addend.terms.size() > Layer::max_terms) {
    return;
  }
  const float gain = std::exchange(layer.early, std::nullopt)->gain;
  for (Term term : addend.terms) {
    for (float& weight : term.weights) weight *= gain;
    layer.terms.push_back(std::move(term));
  }
  add_to(layer.bias, addend.bias, gain);
  layer.macs_per_pixel += addend.macs_per_pixel;
}

}  // namespace

Graph without_unused_layers(Graph graph) {
  std::map<int, int> renumbered;
  for (int exit = 1; exit <= graph.exit_count(); ++exit) {
    for (const int index : graph.layers_for(exit)) renumbered[index] = 0;
  }
  std::vector<Layer> kept;
  for (auto& [index, new_index] : renumbered) {
    new_index = static_cast<int>(kept.size());
    kept.emplace_back(std::move(graph.layers[index])).change_sources([&](int tensor) {
      return is_input(tensor) ? tensor : renumbered.at(tensor);
    });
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
  const auto read_once = [&](int tensor) { return !is_input(tensor) && readers[tensor] == 1; };
  for (Layer& layer : graph.layers) {
    const int input = layer.terms.front().tensor;
    if (layer.macs_per_pixel > 0 || layer.terms.size() > 1 || !read_once(input)) continue;
    if (auto joined = join(graph.layers[input], layer)) layer = std::move(*joined);
    if (layer.early && read_once(layer.early->tensor)) {
      absorb_addend(layer, graph.layers[layer.early->tensor]);
    }
  }
  // A concatenation that is still copied costs as much as a 1x1 convolution.
  for (Layer& layer : graph.layers) {
    if (layer.terms.size() > 1 && layer.macs_per_pixel == 0) {
      layer.macs_per_pixel = static_cast<int>(layer.weight_count());
    }
  }
  return without_unused_layers(std::move(graph));
}

}  // namespace ebbscale::kernels
