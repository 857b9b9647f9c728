// Kernels for Adreno and other GPUs; see cl/gpu_tensor.cl.

#include <algorithm>

#include "kernels/families/family.h"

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
  const int slice_channels = std::min(layer.in_channels, 4);
  std::vector<float> packed;
  for (int out_slice = 0; out_slice < out_channels; out_slice += 4) {
    for (int in_slice = 0; in_slice < layer.in_channels; in_slice += 4) {
      for (int tap = 0; tap < layer.side * layer.side; ++tap) {
        for (int i = 0; i < slice_channels * 4; ++i) {
          packed.push_back(layer.weight(out_slice + i % 4, in_slice + i / 4, tap));
        }
      }
    }
  }
  return packed;
}

// Counted from the loops of cl/gpu_layer.cl.
double image_reads_per_pixel(const Layer& layer, Tile tile, const Recipe& recipe) {
  const int items = divide_up(layer.out_channels, tile.channels);
  const int window = layer.side * tile.rows * (tile.columns + layer.side - 1);
  const double inputs = items * divide_up(layer.in_channels, 4) * window;
  const double weights = recipe.weight_image_rows > 0 ? recipe.weights.size() / 4.0 : 0;
  const int residuals = layer.residual ? divide_up(layer.out_channels, 4) : 0;
  return (inputs + weights) / (tile.columns * tile.rows) + residuals;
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

  Recipe layer(const Graph& graph, const Layer& layer, Precision precision,
               int variant) const override {
    const Tiling& tiling = tilings.at(variant);
    const Tile tile = layer.out_channels <= 4 ? tiling.one_slice_tile : tiling.tile;
    const int out_channels = round_up(layer.out_channels, tile.channels);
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

  bool half_arithmetic_;
};

}  // namespace

std::unique_ptr<Family> make_gpu_family(const DeviceInfo& device) {
  return std::make_unique<GpuFamily>(device);
}

}  // namespace ebbscale::kernels
