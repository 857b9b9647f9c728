#include "kernels/graph/chain.h"

#include <algorithm>
#include <set>

namespace ebbscale::kernels {

Chain::Chain(const Graph& graph, std::vector<int> layers) : layers_(std::move(layers)) {
  const auto add_source = [&](Tensor tensor, int number) {
    if (number < 0 && std::ranges::count(layers_, tensor.id) == 0) tensors_.push_back(tensor);
  };
  for (const int index : layers_) {
    for (const Term& term : graph.layers[index].terms)
      add_source({term.tensor, term.edge_padding}, number_of(term));
  }
  for (const int index : layers_) {
    for (const int id : graph.layers[index].sources()) add_source({id}, number_of(id));
  }
  std::stable_partition(tensors_.begin(), tensors_.end(),
                        [](Tensor tensor) { return tensor.id != luma_input; });
  for (const int index : layers_) tensors_.push_back({index});

  for (int i = static_cast<int>(layers_.size()) - 1; i >= 0; --i) {
    const Layer& layer = graph.layers[layers_[i]];
    const auto read = [&](int number, int radius) {
      int& reach = tensors_[number].reach;
      reach = std::max(reach, tensors_[source_count() + i].reach + radius);
    };
    for (const Term& term : layer.terms) read(number_of(term), term.radius());
    for (const int id : layer.operands()) read(number_of(id), 0);
  }
}

std::vector<int> Chain::stored() const {
  std::vector<int> ids;
  for (int i = 0; i < source_count() && tensors_[i].id != luma_input; ++i)
    ids.push_back(tensors_[i].id);
  return ids;
}

int Chain::number_of(int id) const {
  const auto found = std::ranges::find(tensors_, id, &Tensor::id);
  return found == tensors_.end() ? -1 : static_cast<int>(found - tensors_.begin());
}

int Chain::number_of(const Term& term) const {
  const auto found = std::ranges::find_if(tensors_, [&](Tensor tensor) {
    return tensor.id == term.tensor && tensor.edge_padding == term.edge_padding;
  });
  return found == tensors_.end() ? -1 : static_cast<int>(found - tensors_.begin());
}

int Chain::halo() const {
  return std::ranges::max_element(tensors_.begin() + source_count(), tensors_.end(), {},
                                  &Tensor::reach)
      ->reach;
}

std::vector<Chain> find_chains(const Graph& graph,
                               const std::function<bool(const Chain&)>& allowed) {
  const auto count = static_cast<int>(graph.layers.size());
  std::map<int, std::set<int>> readers;
  for (int index = 0; index < count; ++index) {
    for (const int source : graph.layers[index].sources()) readers[source].insert(index);
  }
  std::vector<Chain> chains;
  std::vector<bool> taken(count);
  for (int last = count - 1; last >= 0; --last) {
    if (taken[last]) continue;
    Chain chain(graph, {last});
    for (int index = last - 1; index >= 0 && chain.layers().size() < Chain::max_layers; --index) {
      if (readers[index].empty() || !std::ranges::includes(chain.layers(), readers[index]))
        continue;
      std::vector<int> layers = chain.layers();
      layers.insert(layers.begin(), index);
      const Chain longer(graph, std::move(layers));
      if (longer.source_count() > Chain::max_sources || !allowed(longer)) continue;
      chain = longer;
      taken[index] = true;
    }
    chains.push_back(std::move(chain));
  }
  std::ranges::reverse(chains);
  return chains;
}

std::vector<int> chains_for(const Graph& graph, const std::vector<Chain>& chains, int exit) {
  const std::vector<int> layers = graph.layers_for(exit);
  std::vector<int> needed;
  for (int index = 0; index < std::ssize(chains); ++index) {
    if (std::ranges::binary_search(layers, chains[index].last())) needed.push_back(index);
  }
  return needed;
}

}  // namespace ebbscale::kernels
