// The fallback; see cl/plain_tensor.cl.

#include "kernels/families/family.h"

namespace ebbscale::kernels {
namespace {

class PlainFamily : public Family {
 public:
  std::string name() const override { return "plain"; }
  std::vector<WorkGroup> work_groups() const override { return {{8, 8}}; }
  Recipe import(Precision) const override { return {{"samples.cl", "plain_import.cl"}}; }
  Recipe chroma() const override { return {{"samples.cl", "plain_chroma.cl"}}; }

  Recipe layer(const Graph& graph, const Layer& layer, Precision, int) const override {
    return {.files = {"samples.cl", "plain_tensor.cl", "stages.cl", "plain_layer.cl"},
            .options = layer_options(graph, layer),
            .weights = layer.weights};
  }

  Storage storage(const Graph& graph, int tensor, int width, int height, Precision) const override {
    return {Storage::buffer, sizeof(float) * graph.channels(tensor) * width * height, 1};
  }
};

}  // namespace

std::unique_ptr<Family> make_plain_family() { return std::make_unique<PlainFamily>(); }

}  // namespace ebbscale::kernels
