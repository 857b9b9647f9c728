// Kernels for a CPU's vector units; see cl/cpu_tensor.cl.

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "kernels/families/chain_recipe.h"
#include "kernels/families/cpu_weights.h"
#include "kernels/frames/motion_rules.h"

namespace ebbscale::kernels {
namespace {

constexpr int lanes = 16;
constexpr int most_narrow_channels = 8;
constexpr int band = 4;
constexpr int border = 2;
// A chain's rings are to fit in a core's second-level cache, which is seldom under 512 KB.
constexpr int ring_bytes = 384 << 10;
constexpr int least_fused_columns = 192, most_columns = 528;
constexpr int piece = 8;  // the pixels that cl/cpu_rings.cl copies at a time, and its widest halo

bool is_wide(int channels) { return channels > most_narrow_channels; }

// As cl/cpu_rings.cl's, for each of a chain's tensors.
struct Ring {
  int channels = 1, rows = band, early_bands = 0;
};

// A ring must hold its own newest band, and reach back to the oldest row that any reader needs.
std::vector<Ring> plan_rings(const Graph& graph, const Chain& chain) {
  const auto& tensors = chain.tensors();
  std::vector<Ring> rings;
  rings.reserve(tensors.size());
  for (const Chain::Tensor& tensor : tensors) rings.push_back({graph.channels(tensor.id)});
  for (auto reader = std::ssize(rings) - 1; reader >= chain.source_count(); --reader) {
    const auto read = [&](int number, int radius) {
      const int behind = tensors[number].reach - tensors[reader].reach + radius;
      Ring& ring = rings[number];
      ring.rows = std::max(ring.rows, band + behind);
      ring.early_bands =
          std::max(ring.early_bands, rings[reader].early_bands + divide_up(behind, band));
    };
    const Layer& layer = graph.layers[tensors[reader].id];
    for (const Term& term : layer.terms) read(chain.number_of(term), term.radius());
    for (const int operand : layer.operands()) read(chain.number_of(operand), 0);
  }
  return rings;
}

int columns_that_fit(const std::vector<Ring>& rings) {
  int floats = 0;
  for (const Ring& ring : rings) floats += ring.channels * ring.rows;
  return ring_bytes / static_cast<int>(sizeof(float)) / floats;
}

class CpuFamily : public Family {
 public:
  // A float16 fills one of AVX-512's 32 registers, or two of AVX2's 16.
  explicit CpuFamily(const DeviceInfo& device) : avx512_(device.vector_floats >= lanes) {}

  std::string name() const override { return "cpu"; }
  std::vector<WorkGroup> work_groups() const override { return {{1, 1}}; }
  Recipe chroma() const override { return recipe({"cpu_chroma.cl"}, {Tile::all, 1, 1}); }

  Recipe pyramid() const override {
    return recipe({"motion.cl", "vector_pyramid.cl"}, {Tile::all, 4, 1});
  }
  Recipe search() const override {
    return recipe({"motion.cl", "cpu_match.cl", "search.cl"}, {Tile::all, 1, 1});
  }
  Recipe warp(Precision) const override {
    return recipe({"motion.cl", "cpu_warp.cl"}, {Tile::all, motion::block, 1});
  }

  bool fuses(const Graph& graph, const Chain& chain) const override {
    const auto stays_narrow = [&](int index) {
      const Layer& layer = graph.layers[index];
      return index == chain.last() ? !stays_wide(layer) : !is_wide(layer.out_channels);
    };
    return std::ranges::all_of(chain.layers(), stays_narrow) && chain.halo() <= piece &&
           columns_that_fit(plan_rings(graph, chain)) >= least_fused_columns;
  }

  Recipe chain(const Graph& graph, const Chain& chain, Precision precision, int) const override {
    const Layer& last = graph.layers[chain.last()];
    Recipe result = stays_wide(last)          ? wide_recipe(last)
                    : only_mixes(chain, last) ? mix_recipe(last)
                                              : ring_recipe(graph, chain);
    describe_chain(graph, chain, result);
    result.options += define("HALF_STORAGE", in_half(graph, precision));
    return result;
  }

  Storage storage(const Graph& graph, int tensor, int width, int height,
                  Precision precision) const override {
    const std::size_t element = in_half(graph, precision) && !is_input(tensor) ? 2 : sizeof(float);
    const int channels = graph.channels(tensor);
    if (!is_wide(channels)) {
      return {Storage::buffer, element * channels * round_up(width, lanes) * height, 1};
    }
    const std::size_t pitch = round_up(width, 4 * tiles()) + 2 * border;
    const std::size_t pixels = pitch * (round_up(height, band) + 2 * border);
    return {Storage::buffer, element * round_up(channels, lanes) * pixels, 1};
  }

  // Every pixel of a Winograd tile takes rounding errors from all the rows that the tile reads.
  int rows_reached(const Term& term) const override { return term.side > 1 ? band : 0; }

  bool depends_on_precision(const Graph& graph) const override { return graph.half_storage; }

 private:
  static bool in_half(const Graph& graph, Precision precision) {
    return graph.half_storage && precision == Precision::normal;
  }
  // Whether its kernel holds channels in a vector, as both its tensors do.
  static bool stays_wide(const Layer& layer) {
    const Term& term = layer.terms.front();
    return layer.terms.size() == 1 && term.side <= 3 && is_wide(term.channels) &&
           is_wide(layer.out_channels);
  }
  // Whether the chain is a lone 1x1 layer between two narrow tensors.
  static bool only_mixes(const Chain& chain, const Layer& last) {
    const Term& term = last.terms.front();
    return chain.layers().size() == 1 && last.sources().size() == 1 && !last.is_exit &&
           term.side == 1 && term.tensor != luma_input &&
           !is_wide(std::max(term.channels, last.out_channels));
  }
  int tiles() const { return avx512_ ? 10 : 6; }
  int together() const { return avx512_ ? 2 : 1; }

  Recipe recipe(std::vector<std::string_view> files, Tile tile) const {
    files.insert(files.begin(), {"samples.cl", "cpu_tensor.cl"});
    return {.files = std::move(files),
            .options = "-cl-denorms-are-zero" + define("BAND", band) + define("BORDER", border) +
                       define("MOST_NARROW_CHANNELS", most_narrow_channels) +
                       define("TILES", tiles()) + motion_options(),
            .tile = tile};
  }

  Recipe wide_recipe(const Layer& layer) const {
    const Term& term = layer.terms.front();
    Recipe result = recipe({"chain.cl", "stages.cl", "cpu_points.cl", "cpu_wide.cl",
                            term.side == 3 ? "cpu_winograd.cl" : "cpu_pointwise.cl"},
                           {Tile::all, 1, Tile::all});
    result.options += define("CHANNELS_IN_LANES", 1) + define("TOGETHER", together()) +
                      define("IN_CHANNELS", term.channels);
    result.weights =
        term.side == 3 ? winograd_weights(layer, together()) : pointwise_weights(layer);
    return result;
  }

  Recipe mix_recipe(const Layer& layer) const {
    const Term& term = layer.terms.front();
    Recipe result = recipe({"chain.cl", "stages.cl", "cpu_mix.cl"}, {Tile::all, 1, Tile::all});
    result.options += define("CHANNELS_IN_LANES", 0) + define("LANES", piece) +
                      define("IN_CHANNELS", term.channels);
    result.weights = term.weights;
    return result;
  }

  Recipe ring_recipe(const Graph& graph, const Chain& chain) const {
    Recipe result =
        recipe({"chain.cl", "stages.cl", "cpu_points.cl", "cpu_rings.cl", "cpu_chain.cl"},
               {Tile::all, band, Tile::all});
    const int floats = avx512_ ? 16 : 8, group = avx512_ ? 8 : 4, stretch = 3 * floats;
    const std::vector<Ring> rings = plan_rings(graph, chain);
    const int columns =
        std::clamp(columns_that_fit(rings), stretch, most_columns) / stretch * stretch;
    std::vector<std::string> ring_rows, first_weights;
    int ring_floats = 0, most_lines = 0, most_outputs = 0;
    for (const auto& [channels, rows, early_bands] : rings) {
      ring_rows.push_back(fmt::format("{{{}, {}, {}}}", ring_floats, rows, early_bands));
      ring_floats += channels * rows * (columns + 2 * floats);
    }
    for (const int index : chain.layers()) {
      const Layer& layer = graph.layers[index];
      first_weights.push_back(std::to_string(result.weights.size()));
      std::ranges::copy(chain_weights(layer, std::min(group, layer.out_channels)),
                        std::back_inserter(result.weights));
      int lines = 0;
      for (const Term& term : layer.terms) lines += term.channels * term.radius();
      most_lines = std::max(most_lines, lines);
      most_outputs = std::max(most_outputs, round_up(layer.out_channels, group));
    }
    result.tables =
        define_table("RING_TABLE", ring_rows) + define_table("FIRST_WEIGHTS", first_weights);
    result.options +=
        define("CHANNELS_IN_LANES", 0) + define("LANES", floats) + define("GROUP", group) +
        define("COLUMNS", columns) + define("HALO", round_up(chain.halo(), piece)) +
        define("RING_FLOATS", ring_floats) + define("MOST_LINES", most_lines) +
        define("MOST_OUTPUTS", most_outputs) +
        define("MOST_EARLY_BANDS", std::ranges::max(rings, {}, &Ring::early_bands).early_bands);
    return result;
  }

  bool avx512_;
};

}  // namespace

std::unique_ptr<Family> make_cpu_family(const DeviceInfo& device) {
  return std::make_unique<CpuFamily>(device);
}

}  // namespace ebbscale::kernels
