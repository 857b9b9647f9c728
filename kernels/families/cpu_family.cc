// Kernels for a CPU's vector units; see cl/cpu_tensor.cl.

#include <algorithm>

#include "kernels/families/family.h"
#include "kernels/frames/motion_rules.h"

namespace ebbscale::kernels {
namespace {

constexpr int lanes = 16;
constexpr int most_narrow_channels = 8;
constexpr int band = 4;
constexpr int border = 2;

// Winograd's F(4, 3) turns three taps g into six, G g.
constexpr std::array<std::array<double, 3>, 6> g_times_24{
    {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4}, {1, 2, 4}, {1, -2, 4}, {0, 0, 24}}};

bool is_wide(int channels) { return channels > most_narrow_channels; }

// A 3x3 kernel's column at one of the six points.
double at_point(const Term& term, int out, int in, int point, int column) {
  double sum = 0;
  for (int row = 0; row < 3; ++row)
    sum += g_times_24[point][row] * term.weight(out, in, 3 * row + column);
  return sum / 24;
}

// [output block][point][input channel][output]: each 3x3 kernel g becomes G g G'. Where two
// channels go `together`, lanes are crossed as cpu_winograd.cl's multiply() describes.
std::vector<float> winograd_weights(const Layer& layer, int together) {
  const Term& term = layer.terms.front();
  std::vector<float> packed;
  for (int block = 0; block < layer.out_channels; block += lanes) {
    for (int point = 0; point < 36; ++point) {
      for (int in = 0; in < round_up(term.channels, lanes); ++in) {
        for (int out = block; out < block + lanes; ++out) {
          const int turn = in % together;
          double sum = 0;
          for (int column = 0; column < 3; ++column) {
            sum += g_times_24[point % 6][column] *
                   at_point(term, out ^ turn, in - turn + out % together, point / 6, column);
          }
          packed.push_back(static_cast<float>(sum / 24));
        }
      }
    }
  }
  return packed;
}

// [group of outputs][term][row][input channel][column][output]. A 3x3 term's rows are six points.
std::vector<float> row_weights(const Layer& layer, int group) {
  const int outputs = round_up(layer.out_channels, is_wide(layer.out_channels) ? lanes : group);
  std::vector<float> packed;
  for (int first = 0; first < outputs; first += group) {
    for (const Term& term : layer.terms) {
      for (int row = 0; row < (term.side == 3 ? 6 : term.side); ++row) {
        for (int i = 0; i < term.channels * term.side * group; ++i) {
          const int out = first + i % group, column = i / group % term.side,
                    in = i / group / term.side;
          packed.push_back(term.side == 3 ? static_cast<float>(at_point(term, out, in, row, column))
                                          : term.weight(out, in, row * term.side + column));
        }
      }
    }
  }
  return packed;
}

class CpuFamily : public Family {
 public:
  // A float16 fills one of AVX-512's 32 registers, or two of AVX2's 16.
  explicit CpuFamily(const DeviceInfo& device) : avx512_(device.vector_floats >= lanes) {}

  std::string name() const override { return "cpu"; }
  std::vector<WorkGroup> work_groups() const override { return {{1, 1}}; }
  Recipe import(Precision) const override { return recipe({"cpu_import.cl"}); }
  Recipe chroma() const override { return recipe({"cpu_chroma.cl"}, {Tile::all, 1, 1}); }

  Recipe pyramid() const override {
    return recipe({"motion.cl", "vector_pyramid.cl"}, {Tile::all, 4, 1});
  }
  Recipe search() const override { return recipe({"motion.cl", "cpu_match.cl", "search.cl"}, {}); }
  Recipe warp(Precision) const override {
    return recipe({"motion.cl", "cpu_lines.cl", "vector_warp.cl"},
                  {motion::block, motion::block, 1});
  }

  Recipe layer(const Graph& graph, const Layer& layer, Precision precision, int) const override {
    Recipe result;
    if (uses_winograd(layer)) {
      result = recipe({"stages.cl", "cpu_layer.cl", "cpu_winograd.cl"});
      result.weights = winograd_weights(layer, together());
    } else {
      const int group = std::min(layer.out_channels, avx512_ ? 8 : 2);
      result = recipe({"stages.cl", "cpu_layer.cl", "cpu_rows.cl"});
      result.weights = row_weights(layer, group);
      result.options += define("GROUP", group);
    }
    result.options +=
        layer_options(graph, layer) + define("HALF_STORAGE", in_half(graph, precision));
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
  int rows_reached(const Term& term) const override {
    return term.side == 3 ? band : term.radius();
  }

  bool depends_on_precision(const Graph& graph) const override { return graph.half_storage; }

 private:
  static bool in_half(const Graph& graph, Precision precision) {
    return graph.half_storage && precision == Precision::normal;
  }
  static bool uses_winograd(const Layer& layer) {
    const Term& term = layer.terms.front();
    return layer.terms.size() == 1 && term.side == 3 && is_wide(term.channels) &&
           is_wide(layer.out_channels);
  }
  int tiles() const { return avx512_ ? 10 : 6; }
  int together() const { return avx512_ ? 2 : 1; }

  Recipe recipe(std::vector<std::string_view> files, Tile tile = {Tile::all, 1, Tile::all}) const {
    files.insert(files.begin(), {"samples.cl", "cpu_tensor.cl"});
    return {.files = std::move(files),
            .options = "-cl-denorms-are-zero" + define("BAND", band) + define("BORDER", border) +
                       define("MOST_NARROW_CHANNELS", most_narrow_channels) +
                       define("TILES", tiles()) + define("TOGETHER", together()) + motion_options(),
            .tile = tile};
  }

  bool avx512_;
};

}  // namespace

std::unique_ptr<Family> make_cpu_family(const DeviceInfo& device) {
  return std::make_unique<CpuFamily>(device);
}

}  // namespace ebbscale::kernels
