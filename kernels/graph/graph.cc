#include "kernels/graph/graph.h"

#include <algorithm>

namespace ebbscale::kernels {

bool Layer::copies_channels() const {
  if (side != 1 || in_channels != out_channels) return false;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] != (i % (in_channels + 1) == 0 ? 1 : 0)) return false;
  }
  return true;
}

std::vector<int> Layer::sources() const {
  return residual ? std::vector{input, residual->tensor} : std::vector{input};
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
      if (source != model_input) needed[source] = true;
    }
  }
  std::ranges::reverse(order);
  return order;
}

int Graph::macs_per_pixel(int exit) const {
  int total = 0;
  for (const int index : layers_for(exit)) total += layers[index].macs_per_pixel;
  return total;
}

}  // namespace ebbscale::kernels
