// Kernels for Adreno and other GPUs; see cl/gpu_tensor.cl.

#include <algorithm>
#include <set>

#include "kernels/families/chain_recipe.h"
#include "kernels/frames/motion_rules.h"

namespace ebbscale::kernels {
namespace {

// Beyond this, weights spill out of Adreno's on-chip constant memory.
constexpr std::size_t constant_bytes = 3584;

struct Tiling {
  Tile tile;
  Tile one_slice_tile;  // an exit has only one slice, so it gets more pixels instead
  bool buffer_weights;
};

// From 8 sums a work-item, which suits Adreno in half precision, down to 4 for GPUs with fewer
// registers. The last is for GPUs that read a buffer faster than an image, as NVIDIA's do.
constexpr std::array<Tiling, 4> tilings{{{{2, 2, 8}, {4, 2, 4}, false},
                                         {{4, 1, 8}, {4, 1, 4}, false},
                                         {{2, 1, 8}, {2, 2, 4}, false},
                                         {{2, 1, 8}, {4, 1, 4}, true}}};

// cl/gpu_chain.cl sizes its local memory for at most 128 work-items, 32 of them across.
constexpr std::array<WorkGroup, 3> groups{{{16, 8}, {32, 2}, {8, 4}}};

std::vector<float> sliced_weights(const Layer& layer, int out_channels) {
  std::vector<float> packed;
  for (int out_slice = 0; out_slice < out_channels; out_slice += 4) {
    for (const Term& term : layer.terms) {
      for (int in_slice = 0; in_slice < term.channels; in_slice += 4) {
        for (int tap = 0; tap < term.taps(); ++tap) {
          for (int i = 0; i < std::min(term.channels, 4) * 4; ++i) {
            packed.push_back(term.weight(out_slice + i % 4, in_slice + i / 4, tap));
          }
        }
      }
    }
  }
  return packed;
}

// Those of its own tensors that a chain convolves, and so keeps in local memory.
std::set<int> local_tensors(const Graph& graph, const Chain& chain) {
  std::set<int> numbers;
  for (const int index : chain.layers()) {
    for (const Term& term : graph.layers[index].terms) {
      if (chain.number_of(term) >= chain.source_count()) numbers.insert(chain.number_of(term));
    }
  }
  return numbers;
}

int widest_layer(const Graph& graph, const Chain& chain) {
  int channels = 0;
  for (const int index : chain.layers()) channels = std::max(channels, graph.channels(index));
  return channels;
}

// Features are small, but a pixel is near 1, where a half's step is an eighth of a code. Sums of
// pixels in half would cost smooth video 0.05 dB.
bool needs_float(const Chain& chain) {
  return std::ranges::any_of(chain.tensors(), is_input, &Chain::Tensor::id);
}

// Counted from the loops of cl/gpu_chain.cl, with the halo of the default work-group.
double image_reads_per_pixel(const Graph& graph, const Chain& chain, const Recipe& recipe) {
  const Tile tile = recipe.tile;
  const auto in_image = [&](int number) { return number < std::ssize(chain.stored()); };
  double reads = recipe.weight_image_rows > 0 ? recipe.weights.size() / 4.0 : 0;
  for (const int index : chain.layers()) {
    const Layer& layer = graph.layers[index];
    for (const Term& term : layer.terms) {
      if (!in_image(chain.number_of(term))) continue;
      const int window = (tile.rows + term.side - 1) * (tile.columns + term.side - 1);
      reads += divide_up(layer.out_channels, tile.channels) * divide_up(term.channels, 4) * window;
    }
    for (const int operand : layer.operands()) {
      if (in_image(chain.number_of(operand)))
        reads += divide_up(layer.out_channels, 4) * tile.columns * tile.rows;
    }
  }
  const auto [across, down] = groups.front();
  return reads * across * down /
         ((across * tile.columns - 2.0 * recipe.halo) * (down * tile.rows - 2.0 * recipe.halo));
}

class GpuFamily : public Family {
 public:
  explicit GpuFamily(const DeviceInfo& device) : half_arithmetic_(device.half_arithmetic) {}

  std::string name() const override { return "gpu"; }
  int tile_count() const override { return tilings.size(); }
  std::vector<WorkGroup> work_groups() const override { return {groups.begin(), groups.end()}; }
  bool depends_on_precision(const Graph&) const override { return true; }

  Recipe chroma() const override { return recipe({"gpu_chroma.cl"}, Precision::fine, {4, 1, 1}); }

  Recipe pyramid() const override {
    return motion_recipe({"vector_pyramid.cl"}, Precision::fine, {16, 4, 1});
  }

  Recipe search() const override {
    return motion_recipe({"gpu_match.cl", "search.cl"}, Precision::fine, {});
  }

  Recipe warp(Precision precision) const override {
    return motion_recipe({"gpu_warp.cl"}, precision, {4, motion::block, 1});
  }

  // A halo of one pixel costs a fifth more arithmetic; one of two would cost half.
  bool fuses(const Graph& graph, const Chain& chain) const override {
    std::size_t weights = 0;
    for (const int index : chain.layers())
      weights += sliced_weights(graph.layers[index], graph.channels(index)).size();
    return chain.layers().size() <= 3 && widest_layer(graph, chain) <= 8 && chain.halo() <= 1 &&
           local_tensors(graph, chain).size() <= 1 &&
           weights * (needs_float(chain) ? 4 : 2) <= constant_bytes;
  }

  Recipe chain(const Graph& graph, const Chain& chain, Precision precision,
               int variant) const override {
    const Tiling& tiling = tilings.at(variant);
    const Tile tile = widest_layer(graph, chain) <= 4 ? tiling.one_slice_tile : tiling.tile;
    if (needs_float(chain)) precision = Precision::fine;
    Recipe result = recipe({"chain.cl", "stages.cl", "gpu_chain.cl"}, precision, tile);
    describe_chain(graph, chain, result);
    std::vector<std::string> first_weights;
    int channels = 0;
    for (const int index : chain.layers()) {
      channels = graph.channels(index) <= 4 ? 4 : round_up(graph.channels(index), tile.channels);
      first_weights.push_back(std::to_string(result.weights.size() / 4));
      std::ranges::copy(sliced_weights(graph.layers[index], channels),
                        std::back_inserter(result.weights));
    }
    result.tables += define_table("FIRST_WEIGHTS", first_weights);
    result.halo = chain.halo();
    result.half_weights = computes_in_half(precision);
    const bool constant = result.weights.size() * (result.half_weights ? 2 : 4) <= constant_bytes;
    const bool in_image = !constant && !tiling.buffer_weights && chain.layers().size() == 1;
    result.weight_image_rows = in_image ? channels / 4 : 0;
    result.image_reads_per_pixel = image_reads_per_pixel(graph, chain, result);
    const std::set<int> local = local_tensors(graph, chain);
    result.options += define("HALO", result.halo) +
                      define("LOCAL_TENSOR", local.empty() ? 0 : *local.begin()) +
                      define("CONSTANT_WEIGHTS", constant) + define("IMAGE_WEIGHTS", in_image) +
                      define("TILE_COLUMNS", tile.columns) + define("TILE_ROWS", tile.rows) +
                      define("TILE_SLICES", tile.channels / 4);
    return result;
  }

  Storage storage(const Graph& graph, int tensor, int width, int height,
                  Precision precision) const override {
    return {precision == Precision::fine ? Storage::float_image : Storage::half_image,
            static_cast<std::size_t>(width), 1UL * height * divide_up(graph.channels(tensor), 4)};
  }

 private:
  bool computes_in_half(Precision precision) const {
    return half_arithmetic_ && precision == Precision::normal;
  }

  Recipe recipe(std::vector<std::string_view> files, Precision precision, Tile tile) const {
    files.insert(files.begin(), {"samples.cl", "gpu_tensor.cl"});
    return {.files = std::move(files),
            .options = "-cl-mad-enable" + define("HALF_ARITHMETIC", computes_in_half(precision)),
            .tile = tile};
  }

  Recipe motion_recipe(std::vector<std::string_view> files, Precision precision, Tile tile) const {
    files.insert(files.begin(), "motion.cl");
    Recipe result = recipe(std::move(files), precision, tile);
    result.options += motion_options();
    return result;
  }

  bool half_arithmetic_;
};

}  // namespace

std::unique_ptr<Family> make_gpu_family(const DeviceInfo& device) {
  return std::make_unique<GpuFamily>(device);
}

}  // namespace ebbscale::kernels
