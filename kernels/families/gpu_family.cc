// Kernels for Adreno and other GPUs; see cl/gpu_tensor.cl.

#include <algorithm>

#include "kernels/families/family.h"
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

// Counted from the loops of cl/gpu_layer.cl.
double image_reads_per_pixel(const Layer& layer, Tile tile, const Recipe& recipe) {
  double reads = recipe.weight_image_rows > 0 ? recipe.weights.size() / 4.0 : 0;
  for (const Term& term : layer.terms) {
    const int window = term.side * tile.rows * (tile.columns + term.side - 1);
    reads += divide_up(layer.out_channels, tile.channels) * divide_up(term.channels, 4) * window;
  }
  const auto operands = static_cast<int>(layer.sources().size() - layer.terms.size());
  return reads / (tile.columns * tile.rows) + operands * divide_up(layer.out_channels, 4);
}

class GpuFamily : public Family {
 public:
  explicit GpuFamily(const DeviceInfo& device) : half_arithmetic_(device.half_arithmetic) {}

  std::string name() const override { return "gpu"; }
  int tile_count() const override { return tilings.size(); }
  std::vector<WorkGroup> work_groups() const override { return {{16, 8}, {32, 2}, {8, 4}}; }
  bool depends_on_precision(const Graph&) const override { return true; }

  Recipe import(Precision precision) const override {
    return recipe({"gpu_import.cl"}, precision, {4, 1, 1});
  }

  Recipe chroma() const override { return recipe({"gpu_chroma.cl"}, Precision::fine, {4, 1, 1}); }

  Recipe pyramid() const override {
    return motion_recipe({"vector_pyramid.cl"}, Precision::fine, {16, 4, 1});
  }

  Recipe search() const override {
    return motion_recipe({"gpu_match.cl", "search.cl"}, Precision::fine, {});
  }

  Recipe warp(Precision precision) const override {
    return motion_recipe({"gpu_lines.cl", "vector_warp.cl"}, precision, {4, motion::block, 1});
  }

  Recipe layer(const Graph& graph, const Layer& layer, Precision precision,
               int variant) const override {
    const Tiling& tiling = tilings.at(variant);
    const Tile tile = layer.out_channels <= 4 ? tiling.one_slice_tile : tiling.tile;
    const int out_channels = round_up(layer.out_channels, tile.channels);
    // Features are small, but a pixel is near 1, where a half's step is an eighth of a code. Sums
    // of pixels in half would cost smooth video 0.05 dB.
    if (std::ranges::any_of(layer.sources(), is_input)) precision = Precision::fine;
    Recipe result = recipe({"stages.cl", "gpu_layer.cl"}, precision, tile);
    result.weights = sliced_weights(layer, out_channels);
    result.half_weights = computes_in_half(precision);
    const bool constant = result.weights.size() * (result.half_weights ? 2 : 4) <= constant_bytes;
    result.weight_image_rows = constant || tiling.buffer_weights ? 0 : out_channels / 4;
    result.image_reads_per_pixel = image_reads_per_pixel(layer, tile, result);
    result.options += layer_options(graph, layer) + define("CONSTANT_WEIGHTS", constant) +
                      define("IMAGE_WEIGHTS", result.weight_image_rows > 0) +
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
