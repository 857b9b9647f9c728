#include "kernels/families/chain_recipe.h"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

namespace ebbscale::kernels {
namespace {

// The rows that cl/stages.cl reads.
void append_stages(const Layer& layer, std::vector<float>& packed) {
  const std::vector<float> early_gain(layer.out_channels, layer.early ? layer.early->gain : 0);
  const std::vector<float> late_gain(layer.out_channels, layer.late ? layer.late->gain : 0);
  for (const auto* row : {&layer.bias, &early_gain, &layer.slope, &layer.low, &layer.high,
                          &layer.shift, &late_gain}) {
    const std::size_t start = packed.size();
    packed.insert(packed.end(), row->begin(), row->end());
    packed.resize(start + round_up(layer.out_channels, 16));
  }
}

// As cl/chain.cl's Layer.
std::string layer_row(const Chain& chain, const Layer& layer, std::size_t first_constant) {
  std::vector<std::string> terms;
  terms.reserve(Layer::max_terms);
  for (const Term& term : layer.terms)
    terms.push_back(fmt::format("{{{}, {}, {}}}", chain.number_of(term), term.channels, term.side));
  terms.resize(Layer::max_terms, "{0, 0, 1}");
  const auto number = [&](const std::optional<Operand>& operand) {
    return operand ? chain.number_of(operand->tensor) : -1;
  };
  return fmt::format("{{{{{}}}, {}, {}, {}, {}, {:d}, {:d}, {:d}, {:d}, {}}}",
                     fmt::join(terms, ", "), layer.out_channels, number(layer.early),
                     number(layer.factor), number(layer.late), !layer.slope.empty(),
                     !layer.low.empty(), layer.sigmoid, !layer.shift.empty(), first_constant);
}

}  // namespace

void describe_chain(const Graph& graph, const Chain& chain, Recipe& recipe) {
  const Layer& last = graph.layers[chain.last()];
  recipe.options += define("STORED", static_cast<int>(chain.stored().size())) +
                    define("SOURCES", chain.source_count()) +
                    define("LAYERS", static_cast<int>(chain.layers().size())) +
                    define("OUT_CHANNELS", last.out_channels) + define("IS_EXIT", last.is_exit);
  std::vector<std::string> tensors, layers;
  for (const auto& [id, edge_padding, reach] : chain.tensors()) {
    tensors.push_back(fmt::format("{{{}, {:d}, {:d}, {}}}", graph.channels(id), is_input(id),
                                  edge_padding, reach));
  }
  for (const int index : chain.layers()) {
    layers.push_back(layer_row(chain, graph.layers[index], recipe.constants.size()));
    append_stages(graph.layers[index], recipe.constants);
  }
  recipe.tables += define_table("TENSOR_TABLE", tensors) + define_table("LAYER_TABLE", layers);
}

std::string shape_of(const Graph& graph, const Chain& chain) {
  Recipe recipe;
  describe_chain(graph, chain, recipe);
  return recipe.options + recipe.tables;
}

std::string define_table(std::string_view name, const std::vector<std::string>& rows) {
  return fmt::format("#define {} {{{}}}\n", name, fmt::join(rows, ", "));
}

}  // namespace ebbscale::kernels
