#include "kernels/frames/memory_plan.h"

#include <algorithm>
#include <set>

#include "kernels/network/network.h"

namespace ebbscale::kernels {
namespace {

// Strips begin on a Winograd tile's edge, so that they round exactly as the whole frame would.
constexpr int strip_step = 4;

// The farthest that any layer's pixel depends on the inputs, given how far each term reads.
int reach_of(const Graph& graph, auto rows_read) {
  std::map<int, int> reach;
  int farthest = 0;
  for (int index = 0; index < std::ssize(graph.layers); ++index) {
    const Layer& layer = graph.layers[index];
    int& own = reach[index];
    for (const int source : layer.sources()) own = std::max(own, reach[source]);
    for (const Term& term : layer.terms) own = std::max(own, reach[term.tensor] + rows_read(term));
    farthest = std::max(farthest, own);
  }
  return round_up(farthest, strip_step);
}

}  // namespace

// The moved pictures keep the first slots. Any other tensor gets the lowest that holds nothing
// still to be read.
std::map<int, int> assign_slots(const Graph& graph, const std::vector<Chain>& chains, int exit) {
  const std::vector<int> needed = chains_for(graph, chains, exit);
  std::map<int, int> last_reader;
  for (const int index : needed) {
    for (const int source : chains[index].stored()) last_reader[source] = index;
  }
  std::map<int, int> slot_of;
  if (graph.uses_history()) slot_of = {{moved_input, 0}, {moved_output, 1}};
  const auto first_free = static_cast<int>(slot_of.size());
  std::set<int> taken;
  for (const int index : needed) {
    const Chain& chain = chains[index];
    if (graph.layers[chain.last()].is_exit) continue;
    int slot = first_free;
    while (taken.contains(slot)) ++slot;
    taken.insert(slot_of[chain.last()] = slot);
    for (const int source : chain.stored()) {
      if (last_reader[source] == index) taken.erase(slot_of.at(source));
    }
  }
  return slot_of;
}

std::vector<Storage> slots_for(const Family& family, const Graph& graph, const FrameFormat& format,
                               int rows) {
  const std::vector<Chain> chains = family.chains(graph);
  std::vector<Storage> slots;
  for (int exit = 1; exit <= graph.exit_count(); ++exit) {
    for (const auto& [tensor, slot] : assign_slots(graph, chains, exit)) {
      slots.resize(std::max<std::size_t>(slots.size(), slot + 1));
      const Storage own = family.storage(graph, tensor, format.width, rows, precision_of(format));
      slots[slot] = std::ranges::max(slots[slot], own, {}, &Storage::bytes);
    }
  }
  return slots;
}

std::vector<Strip> plan_strips(const Family& family, const Graph& graph, const FrameFormat& format,
                               const Arena& arena) {
  const int height = format.height;
  // The rows that each strip keeps; 0 if none fits.
  const auto rows_kept = [&](int overlap) {
    for (int count = 1;; ++count) {
      const int kept = round_up(divide_up(height, count), strip_step);
      const int rows = std::min(height, kept + 2 * overlap);
      if (arena.can_hold(slots_for(family, graph, format, rows))) return kept;
      if (kept == strip_step) return 0;
    }
  };
  int overlap = reach_of(graph, [&](const Term& term) { return family.rows_reached(term); });
  int kept = rows_kept(overlap);
  if (kept < std::min(height, 2 * overlap)) {  // identical rounding is not worth twice the work
    overlap = reach_of(graph, [](const Term& term) { return term.radius(); });
    kept = rows_kept(overlap);
  }
  if (kept == 0) {
    throw std::runtime_error("this model needs more memory for a frame " +
                             std::to_string(format.width) +
                             " pixels wide than the arena has; raise kernels.arena_mb");
  }
  std::vector<Strip> strips;
  for (int first = 0; first < height; first += kept) {
    const int top = std::max(0, first - overlap), end = std::min(height, first + kept);
    strips.push_back({top, std::min(height, end + overlap) - top, first - top, end - top});
  }
  return strips;
}

}  // namespace ebbscale::kernels
