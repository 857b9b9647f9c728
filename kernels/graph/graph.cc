#include "kernels/graph/graph.h"

#include <algorithm>

namespace ebbscale::kernels {
namespace {

bool reads_history(const Layer& layer) {
  return std::ranges::any_of(
      layer.sources(), [](int tensor) { return tensor == moved_input || tensor == moved_output; });
}

}  // namespace

std::size_t Layer::weight_count() const {
  std::size_t count = 0;
  for (const Term& term : terms) count += term.weights.size();
  return count;
}

bool Layer::copies_channels() const {
  const Term& term = terms.front();
  if (terms.size() > 1 || term.side != 1 || term.channels != out_channels) return false;
  for (std::size_t i = 0; i < term.weights.size(); ++i) {
    if (term.weights[i] != (i % (out_channels + 1) == 0 ? 1 : 0)) return false;
  }
  return true;
}

std::vector<int> Layer::operands() const {
  std::vector<int> tensors;
  for (const auto& operand : {early, factor, late}) {
    if (operand) tensors.push_back(operand->tensor);
  }
  return tensors;
}

std::vector<int> Layer::sources() const {
  std::vector<int> tensors;
  std::ranges::transform(terms, std::back_inserter(tensors), &Term::tensor);
  std::ranges::copy(operands(), std::back_inserter(tensors));
  return tensors;
}

std::vector<int> Graph::layers_for(int exit) const {
  const int last = exits.at(exit - 1).layer;
  std::vector<bool> needed(last + 1);
  needed[last] = true;
  std::vector<int> order;
  for (int index = last; index >= 0; --index) {
    if (!needed[index]) continue;
    order.push_back(index);
    for (const int source : layers[index].sources()) {
      if (!is_input(source)) needed[source] = true;
    }
  }
  std::ranges::reverse(order);
  return order;
}

bool Graph::uses_history(int exit) const {
  return std::ranges::any_of(layers_for(exit), [&](int i) { return reads_history(layers[i]); });
}

bool Graph::uses_history() const { return std::ranges::any_of(layers, reads_history); }

int Graph::macs_per_pixel(int exit) const {
  int total = uses_history(exit) ? motion_macs_per_pixel + warp_macs_per_pixel : 0;
  for (const int index : layers_for(exit)) total += layers[index].macs_per_pixel;
  return total;
}

}  // namespace ebbscale::kernels
