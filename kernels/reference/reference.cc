#include "kernels/reference/reference.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "proto/chroma_filter.h"

namespace ebbscale::kernels {
namespace {

struct Tensor {
  int channels, width, height;
  std::vector<float> values = std::vector<float>(1UL * channels * width * height);

  float at(int c, int x, int y) const { return values[(1UL * y * width + x) * channels + c]; }
};
using Tensors = std::map<int, Tensor>;

double convolve(const Term& term, const Tensor& input, int out, int x, int y) {
  double sum = 0;
  for (int tap = 0; tap < term.taps(); ++tap) {
    const int tap_x = x + tap % term.side - term.radius();
    const int tap_y = y + tap / term.side - term.radius();
    const int near_x = std::clamp(tap_x, 0, input.width - 1);
    const int near_y = std::clamp(tap_y, 0, input.height - 1);
    if (!term.edge_padding && (near_x != tap_x || near_y != tap_y)) continue;
    for (int in = 0; in < term.channels; ++in) {
      sum += term.weights[term.weight_index(out, in, tap)] * input.at(in, near_x, near_y);
    }
  }
  return sum;
}

float value_of(const Layer& layer, const Tensors& tensors, int c, int x, int y) {
  const auto read = [&](const Operand& operand) {
    const Tensor& other = tensors.at(operand.tensor);
    return operand.gain * other.at(c % other.channels, x, y);
  };
  double sum = layer.bias.empty() ? 0 : layer.bias[c];
  for (const Term& term : layer.terms) sum += convolve(term, tensors.at(term.tensor), c, x, y);
  auto value = static_cast<float>(sum);
  if (layer.early) value += read(*layer.early);
  if (!layer.slope.empty() && value < 0) value *= layer.slope[c];
  if (!layer.low.empty()) value = std::min(std::max(value, layer.low[c]), layer.high[c]);
  if (layer.sigmoid) value = 1 / (1 + std::exp(-value));
  if (!layer.shift.empty()) value += layer.shift[c];
  if (layer.factor) value *= read(*layer.factor);
  return layer.late ? value + read(*layer.late) : value;
}

Tensor run_layer(const Layer& layer, const Tensors& tensors) {
  const Tensor& luma = tensors.at(luma_input);
  Tensor output{layer.out_channels, luma.width, luma.height};
  auto value = output.values.begin();
  for (int y = 0; y < output.height; ++y) {
    for (int x = 0; x < output.width; ++x) {
      for (int c = 0; c < output.channels; ++c) *value++ = value_of(layer, tensors, c, x, y);
    }
  }
  return output;
}

// `tensors` holds the model's inputs.
void append_luma(const Graph& graph, int exit, const FrameFormat& format, Tensors tensors,
                 std::vector<float>& codes) {
  const auto max_code = static_cast<float>(format.max_code());
  for (const int index : graph.layers_for(exit)) {
    tensors.emplace(index, run_layer(graph.layers[index], tensors));
  }
  const Tensor& phases = tensors.at(graph.exits[exit - 1].layer);
  for (int y = 0; y < 2 * format.height; ++y) {
    for (int x = 0; x < 2 * format.width; ++x) {
      codes.push_back(phases.at(y % 2 * 2 + x % 2, x / 2, y / 2) * max_code);
    }
  }
}

// `step` is the distance between a plane's samples: 2 where U and V alternate.
float chroma_at(const FrameFormat& format, const int* plane, int step, int x, int y) {
  const float from_x = 0.5F * x + proto::source_offset(format.halves_columns(), format.across);
  const float from_y = 0.5F * y + proto::source_offset(format.halves_rows(), format.down);
  float sum = 0;
  for (int j = y / 2 - 2; j <= y / 2 + 2; ++j) {
    for (int i = x / 2 - 2; i <= x / 2 + 2; ++i) {
      const int at = std::clamp(j, 0, format.chroma_height() - 1) * format.chroma_width() +
                     std::clamp(i, 0, format.chroma_width() - 1);
      sum += proto::cubic_weight(from_x - i) * proto::cubic_weight(from_y - j) * plane[at * step];
    }
  }
  return sum;
}

void append_chroma(const FrameFormat& format, const int* source, std::vector<float>& codes) {
  const FrameFormat large = format.doubled();
  const int step = format.layout == Layout::nv12 ? 2 : 1;
  for (int plane = 0; plane < 2 / step; ++plane) {
    const int* first = source + plane * format.chroma_width() * format.chroma_height();
    for (int y = 0; y < large.chroma_height(); ++y) {
      for (int x = 0; x < large.chroma_width() * step; ++x) {
        codes.push_back(chroma_at(format, first + x % step, step, x / step, y));
      }
    }
  }
}

}  // namespace

Pixels reference_upscale(const Graph& graph, int exit, const FrameFormat& format,
                         std::span<const std::uint8_t> pixels,
                         const std::optional<LastFrame>& last) {
  const std::vector<int> source = unpack(format, pixels);
  Tensor luma{1, format.width, format.height};
  for (int i = 0; i < format.luma_samples(); ++i) {
    luma.values[i] = static_cast<float>(source[i]) / static_cast<float>(format.max_code());
  }
  Tensors inputs{{luma_input, luma}};
  if (graph.uses_history(exit)) {
    auto [input, output] = moved_pictures(format, pixels, last);
    inputs.emplace(moved_input, Tensor{1, format.width, format.height, std::move(input)});
    inputs.emplace(moved_output, Tensor{4, format.width, format.height, std::move(output)});
  }
  std::vector<float> codes;
  append_luma(graph, exit, format, std::move(inputs), codes);
  if (format.layout != Layout::grey) {
    append_chroma(format, source.data() + format.luma_samples(), codes);
  }
  return pack(format, codes);
}

}  // namespace ebbscale::kernels
