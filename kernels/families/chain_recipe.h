// How a chain is described to any family's source; cl/chain.cl reads it.
#pragma once

#include "kernels/families/family.h"

namespace ebbscale::kernels {

// Adds the chain's options, tables and stage constants.
void describe_chain(const Graph& graph, const Chain& chain, Recipe& recipe);

// The same for chains that differ only in their weights.
std::string shape_of(const Graph& graph, const Chain& chain);

// "#define NAME {row, row}", for an array's initializer.
std::string define_table(std::string_view name, const std::vector<std::string>& rows);

}  // namespace ebbscale::kernels
