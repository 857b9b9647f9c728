// The layers that one kernel computes. Only the last one's tensor reaches memory, so every exit
// that needs one layer of a chain needs them all.
#pragma once

#include <functional>
#include <vector>

#include "kernels/graph/graph.h"

namespace ebbscale::kernels {

class Chain {
 public:
  static constexpr int max_layers = 8, max_sources = 8;

  struct Tensor {
    int id = luma_input;
    bool edge_padding = false;  // an input that is padded in both ways is listed twice
    int reach = 0;              // how far from a pixel of the chain's output it is read
  };

  // Each layer after those that it reads.
  Chain(const Graph& graph, std::vector<int> layers);

  const std::vector<int>& layers() const { return layers_; }
  int last() const { return layers_.back(); }

  // Its sources, with those in the arena before the frame's luma; then each layer's output.
  const std::vector<Tensor>& tensors() const { return tensors_; }
  // The ids of those in the arena.
  std::vector<int> stored() const;
  int source_count() const { return static_cast<int>(tensors_.size() - layers_.size()); }
  // A tensor's index in that list.
  int number_of(int id) const;
  int number_of(const Term& term) const;
  // The greatest reach of a tensor that it makes: the rim that neighbouring tiles both compute.
  int halo() const;

 private:
  std::vector<int> layers_;
  std::vector<Tensor> tensors_;
};

// Every layer in one chain, and the chains in an order in which they can run. Each grows backwards
// from its last layer for as long as `allowed` agrees.
std::vector<Chain> find_chains(const Graph& graph,
                               const std::function<bool(const Chain&)>& allowed);

// The indices of those that an exit needs.
std::vector<int> chains_for(const Graph& graph, const std::vector<Chain>& chains, int exit);

}  // namespace ebbscale::kernels
