// The input is an ONNX file. It is refused with a message, or it is a graph that runs and saves.
#include "kernels/onnx/loader.h"
#include "kernels/onnx/writer.h"
#include "kernels/reference/reference.h"
#include "kernels/reference/test_picture.h"
#include "tests/fuzz/target.h"

namespace ebbscale::tests {
namespace {

void require_sound(const kernels::Graph& graph) {
  for (int index = 0; index < std::ssize(graph.layers); ++index) {
    const kernels::Layer& layer = graph.layers[index];
    for (const int source : layer.sources()) require(source < index, "a layer follows its inputs");
    require(std::ssize(layer.terms) <= kernels::Layer::max_terms, "the kernels take its terms");
    for (const kernels::Term& term : layer.terms) {
      require(term.channels == graph.channels(term.tensor), "the channels agree");
      require(term.weights.size() == term.weight_index(layer.out_channels, 0, 0), "weights fit");
      require(!term.edge_padding || kernels::is_input(term.tensor),
              "only inputs repeat their edges");
    }
    for (const auto& operand : {layer.early, layer.factor, layer.late}) {
      const int channels = operand ? graph.channels(operand->tensor) : 1;
      require(channels == 1 || channels == layer.out_channels, "each operand fits");
    }
    for (const auto* stage : {&layer.bias, &layer.slope, &layer.low, &layer.high, &layer.shift}) {
      require(stage->empty() || std::ssize(*stage) == layer.out_channels, "each stage fits");
    }
  }
  for (const kernels::Exit& exit : graph.exits) {
    require(graph.layers.at(exit.layer).is_exit && graph.channels(exit.layer) == 4, "exits double");
  }
}

void fuzz(const std::string& bytes) {
  kernels::Graph graph;
  try {
    graph = kernels::from_onnx(bytes, scratch().path());
  } catch (const std::runtime_error&) {
    return;
  }
  require_sound(graph);
  const kernels::FrameFormat format{2, 1};
  reference_upscale(graph, graph.exit_count(), format, kernels::test_picture(format));
  kernels::to_onnx(graph);
}

}  // namespace
}  // namespace ebbscale::tests

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  ebbscale::tests::fuzz({data, data + size});
  return 0;
}
