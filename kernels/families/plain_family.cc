// The fallback; see cl/plain_tensor.cl.

#include "kernels/families/chain_recipe.h"

namespace ebbscale::kernels {
namespace {

class PlainFamily : public Family {
 public:
  std::string name() const override { return "plain"; }
  std::vector<WorkGroup> work_groups() const override { return {{8, 8}}; }
  Recipe chroma() const override { return {{"samples.cl", "plain_chroma.cl"}}; }

  Recipe pyramid() const override {
    return {{"samples.cl", "motion.cl", "plain_pyramid.cl"}, motion_options()};
  }
  Recipe search() const override {
    return {{"samples.cl", "motion.cl", "plain_match.cl", "search.cl"}, motion_options()};
  }
  Recipe warp(Precision) const override {
    return {{"samples.cl", "motion.cl", "plain_warp.cl"}, motion_options()};
  }

  Recipe chain(const Graph& graph, const Chain& chain, Precision, int) const override {
    Recipe result{{"samples.cl", "plain_tensor.cl", "chain.cl", "stages.cl", "plain_layer.cl"}};
    describe_chain(graph, chain, result);
    for (const Term& term : graph.layers[chain.last()].terms) {
      result.weights.insert(result.weights.end(), term.weights.begin(), term.weights.end());
    }
    return result;
  }

  Storage storage(const Graph& graph, int tensor, int width, int height, Precision) const override {
    return {Storage::buffer, sizeof(float) * graph.channels(tensor) * width * height, 1};
  }
};

}  // namespace

std::unique_ptr<Family> make_plain_family() { return std::make_unique<PlainFamily>(); }

}  // namespace ebbscale::kernels
