// Kernels for a CPU's vector units; see cl/cpu_tensor.cl.

#include "kernels/families/family.h"

namespace ebbscale::kernels {
namespace {

constexpr int lanes = 16;
constexpr int band = 4;
constexpr int border = 2;

// [output block][point][input channel][output]: each 3x3 kernel g becomes G g G'. Where two
// channels go `together`, lanes are crossed as cpu_winograd.cl's multiply() describes.
std::vector<float> winograd_weights(const Layer& layer, int together) {
  constexpr std::array<std::array<double, 3>, 6> g_times_24{
      {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4}, {1, 2, 4}, {1, -2, 4}, {0, 0, 24}}};
  std::vector<float> packed;
  for (int block = 0; block < layer.out_channels; block += lanes) {
    for (int point = 0; point < 36; ++point) {
      for (int in = 0; in < round_up(layer.in_channels, lanes); ++in) {
        for (int out = block; out < block + lanes; ++out) {
          const int turn = in % together;
          double sum = 0;
          for (int tap = 0; tap < 9; ++tap) {
            sum += g_times_24[point / 6][tap / 3] * g_times_24[point % 6][tap % 3] *
                   layer.weight(out ^ turn, in - turn + out % together, tap);
          }
          packed.push_back(static_cast<float>(sum / (24 * 24)));
        }
      }
    }
  }
  return packed;
}

// [output block][row][input group][column][output][input], with `inputs` channels to a group.
std::vector<float> direct_weights(const Layer& layer, int inputs) {
  const int outputs = lanes / inputs;
  std::vector<float> packed;
  for (int block = 0; block < layer.out_channels; block += outputs) {
    for (int row = 0; row < layer.side; ++row) {
      for (int group = 0; group < layer.in_channels; group += inputs) {
        for (int column = 0; column < layer.side; ++column) {
          for (int lane = 0; lane < lanes; ++lane) {
            packed.push_back(layer.weight(block + lane / inputs, group + lane % inputs,
                                          row * layer.side + column));
          }
        }
      }
    }
  }
  return packed;
}

class CpuFamily : public Family {
 public:
  // A float16 fills one of AVX-512's 32 registers, or two of AVX2's 16.
  explicit CpuFamily(const DeviceInfo& device) : wide_(device.vector_floats >= lanes) {}

  std::string name() const override { return "cpu"; }
  std::vector<WorkGroup> work_groups() const override { return {{1, 1}}; }
  Recipe import(Precision) const override { return recipe({"cpu_import.cl"}); }

  Recipe chroma() const override {
    Recipe result = recipe({"cpu_chroma.cl"});
    result.tile.channels = 1;
    return result;
  }

  Recipe layer(const Graph& graph, const Layer& layer, Precision precision, int) const override {
    Recipe result;
    if (layer.is_exit) {
      result = recipe({"stages.cl", "cpu_exit.cl"});
      result.weights = direct_weights(layer, 4);
    } else if (uses_winograd(layer)) {
      result = recipe({"stages.cl", "cpu_winograd.cl"});
      result.weights = winograd_weights(layer, together());
    } else {
      result = recipe({"stages.cl", "cpu_direct.cl"});
      result.weights = direct_weights(layer, 1);
    }
    result.options +=
        layer_options(graph, layer) + define("HALF_STORAGE", in_half(graph, precision));
    return result;
  }

  Storage storage(const Graph& graph, int tensor, int width, int height,
                  Precision precision) const override {
    const std::size_t element = in_half(graph, precision) ? 2 : sizeof(float);
    const std::size_t pixel = tensor == model_input
                                  ? 2 * sizeof(float)
                                  : element * round_up(graph.channels(tensor), lanes);
    const std::size_t pitch = round_up(width, column_step()) + 2 * border;
    return {Storage::buffer, pixel * pitch * (round_up(height, band) + 2 * border), 1};
  }

  // Every pixel of a Winograd tile takes rounding errors from all the rows that the tile reads.
  int rows_reached(const Layer& layer) const override {
    return uses_winograd(layer) && !layer.is_exit ? band : layer.radius();
  }

  bool depends_on_precision(const Graph& graph) const override { return graph.half_storage; }

 private:
  static bool in_half(const Graph& graph, Precision precision) {
    return graph.half_storage && precision == Precision::normal;
  }
  static bool uses_winograd(const Layer& layer) { return layer.side == 3 && layer.in_channels > 3; }
  int column_step() const { return 4 * sums(); }
  int sums() const { return wide_ ? 10 : 6; }
  int together() const { return wide_ ? 2 : 1; }

  Recipe recipe(std::vector<std::string_view> files) const {
    files.insert(files.begin(), {"samples.cl", "cpu_tensor.cl"});
    return {.files = std::move(files),
            .options = "-cl-denorms-are-zero" + define("BAND", band) + define("BORDER", border) +
                       define("COLUMN_STEP", column_step()) + define("TILES", sums()) +
                       define("PIXELS", sums()) + define("TOGETHER", together()),
            .tile = {Tile::all, 1, Tile::all}};
  }

  bool wide_;
};

}  // namespace

std::unique_ptr<Family> make_cpu_family(const DeviceInfo& device) {
  return std::make_unique<CpuFamily>(device);
}

}  // namespace ebbscale::kernels
