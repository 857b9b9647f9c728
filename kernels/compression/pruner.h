// Makes a graph smaller, and refits what is left by least squares, so that each later layer gives
// as nearly as it can what it gave before.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/graph/graph.h"

namespace ebbscale::kernels {

class Pruner {
 public:
  // The graphs given later are `original`, or come from it. Their exits are refitted to its exits.
  explicit Pruner(const Graph& original);
  ~Pruner();

  // Each exit's, on generated pictures that no refit has seen. Every departure from the original's
  // deepest exit counts as error: a refit that suits these pictures better is no better on real
  // ones.
  std::vector<double> psnr_db(const Graph& graph) const;

  // With no tensor wider than `channels`.
  Graph narrowed(const Graph& graph, int channels) const;
  // Without the layer, or residual block, that changes its input least. Nothing if none can go.
  std::optional<Graph> shortened(const Graph& graph) const;

 private:
  struct Samples;
  std::unique_ptr<const Samples> samples_;
};

}  // namespace ebbscale::kernels
