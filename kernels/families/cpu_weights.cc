#include "kernels/families/cpu_weights.h"

#include <array>

#include "kernels/families/family.h"

namespace ebbscale::kernels {
namespace {

constexpr int lanes = 16;

// Winograd's F(4, 3) turns three taps g into six, G g.
constexpr std::array<std::array<double, 3>, 6> g_times_24{
    {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4}, {1, 2, 4}, {1, -2, 4}, {0, 0, 24}}};

// A kernel's column at one of the six points. Part 1 of a 5x5 kernel is rows 2 to 4, without row 2,
// which is in part 0.
double at_point(const Term& term, int out, int in, int point, int column, int part = 0) {
  double sum = 0;
  for (int row = part; row < 3; ++row)
    sum += g_times_24[point][row] * term.weight(out, in, term.side * (2 * part + row) + column);
  return sum / 24;
}

// [line][column][output]
void append_lines(const Term& term, int point, int first, int group, std::vector<float>& packed) {
  for (int line = 0; line < term.radius() * term.channels; ++line) {
    for (int i = 0; i < term.side * group; ++i) {
      packed.push_back(static_cast<float>(at_point(term, first + i % group, line % term.channels,
                                                   point, i / group, line / term.channels)));
    }
  }
}

}  // namespace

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

std::vector<float> pointwise_weights(const Layer& layer) {
  const Term& term = layer.terms.front();
  std::vector<float> packed;
  for (int block = 0; block < layer.out_channels; block += lanes) {
    for (int i = 0; i < round_up(term.channels, lanes) * lanes; ++i)
      packed.push_back(term.weight(block + i % lanes, i / lanes, 0));
  }
  return packed;
}

std::vector<float> chain_weights(const Layer& layer, int group) {
  std::vector<float> packed;
  for (int point = 0; point < 6; ++point) {
    for (int first = 0; first < layer.out_channels; first += group) {
      for (const Term& term : layer.terms) append_lines(term, point, first, group, packed);
    }
  }
  for (int out = 0; out < layer.out_channels; ++out) {
    for (const Term& term : layer.terms) {
      for (int in = 0; term.side == 1 && in < term.channels; ++in)
        packed.push_back(term.weight(out, in, 0));
    }
  }
  return packed;
}

}  // namespace ebbscale::kernels
