#include "kernels/reference.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "kernels/chroma_filter.h"

namespace ebbscale::kernels {
namespace {

struct Tensor {
  int channels, width, height;
  std::vector<float> values = std::vector<float>(1UL * channels * width * height);

  float& at(int c, int x, int y) { return values[(1UL * y * width + x) * channels + c]; }
};

std::vector<int> unpack(const FrameFormat& format, std::span<const std::uint8_t> pixels) {
  if (format.bit_depth == 8) return {pixels.begin(), pixels.end()};
  std::vector<int> codes(pixels.size() / 2);
  for (std::size_t i = 0; i < codes.size(); ++i) codes[i] = pixels[2 * i] | pixels[2 * i + 1] << 8;
  return codes;
}

Pixels pack(const FrameFormat& format, const std::vector<float>& codes) {
  Pixels pixels;
  for (const float code : codes) {
    const long rounded = std::lround(std::clamp<float>(code, 0, format.max_code()));
    pixels.push_back(rounded & 0xff);
    if (format.bit_depth > 8) pixels.push_back(rounded >> 8);
  }
  return pixels;
}

float convolve(const Layer& layer, Tensor& input, int out, int x, int y) {
  double sum = layer.bias.empty() ? 0 : layer.bias[out];
  for (int tap = 0; tap < layer.side * layer.side; ++tap) {
    const int tap_x = x + tap % layer.side - layer.radius();
    const int tap_y = y + tap / layer.side - layer.radius();
    const int near_x = std::clamp(tap_x, 0, input.width - 1);
    const int near_y = std::clamp(tap_y, 0, input.height - 1);
    if (!layer.edge_padding && (near_x != tap_x || near_y != tap_y)) continue;
    for (int in = 0; in < layer.in_channels; ++in) {
      sum += layer.weights[layer.weight_index(out, in, tap)] * input.at(in, near_x, near_y);
    }
  }
  return static_cast<float>(sum);
}

float finish(const Layer& layer, int c, float value, float residual) {
  const bool late = layer.residual && layer.residual->after_activation;
  if (!late) value += residual;
  if (!layer.slope.empty() && value < 0) value *= layer.slope[c];
  if (!layer.low.empty()) value = std::min(std::max(value, layer.low[c]), layer.high[c]);
  if (!layer.shift.empty()) value += layer.shift[c];
  return late ? value + residual : value;
}

Tensor run_layer(const Layer& layer, std::map<int, Tensor>& tensors) {
  Tensor& input = tensors.at(layer.input);
  Tensor output{layer.out_channels, input.width, input.height};
  for (int y = 0; y < output.height; ++y) {
    for (int x = 0; x < output.width; ++x) {
      for (int c = 0; c < output.channels; ++c) {
        float residual = 0;
        if (layer.residual) {
          Tensor& other = tensors.at(layer.residual->tensor);
          residual = layer.residual->gain * other.at(c % other.channels, x, y);
        }
        output.at(c, x, y) = finish(layer, c, convolve(layer, input, c, x, y), residual);
      }
    }
  }
  return output;
}

void append_luma(const Graph& graph, int exit, const FrameFormat& format, const int* source,
                 std::vector<float>& codes) {
  const auto max_code = static_cast<float>(format.max_code());
  Tensor luma{1, format.width, format.height};
  for (float& value : luma.values) value = static_cast<float>(*source++) / max_code;
  std::map<int, Tensor> tensors{{model_input, luma}};
  for (const int index : graph.layers_for(exit)) {
    tensors.emplace(index, run_layer(graph.layers[index], tensors));
  }
  Tensor& phases = tensors.at(graph.exits[exit - 1].layer);
  for (int y = 0; y < 2 * format.height; ++y) {
    for (int x = 0; x < 2 * format.width; ++x) {
      codes.push_back(phases.at(y % 2 * 2 + x % 2, x / 2, y / 2) * max_code);
    }
  }
}

// `step` is the distance between a plane's samples: 2 where U and V alternate.
float chroma_at(const FrameFormat& format, const int* plane, int step, int x, int y) {
  const float from_x = 0.5F * x + source_offset(format.halves_columns(), format.across);
  const float from_y = 0.5F * y + source_offset(format.halves_rows(), format.down);
  float sum = 0;
  for (int j = y / 2 - 2; j <= y / 2 + 2; ++j) {
    for (int i = x / 2 - 2; i <= x / 2 + 2; ++i) {
      const int at = std::clamp(j, 0, format.chroma_height() - 1) * format.chroma_width() +
                     std::clamp(i, 0, format.chroma_width() - 1);
      sum += cubic_weight(from_x - i) * cubic_weight(from_y - j) * plane[at * step];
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
                         std::span<const std::uint8_t> pixels) {
  const std::vector<int> source = unpack(format, pixels);
  std::vector<float> codes;
  append_luma(graph, exit, format, source.data(), codes);
  if (format.layout != Layout::grey) {
    append_chroma(format, source.data() + format.width * format.height, codes);
  }
  return pack(format, codes);
}

int largest_difference(const FrameFormat& format, std::span<const std::uint8_t> a,
                       std::span<const std::uint8_t> b) {
  const std::vector<int> left = unpack(format, a), right = unpack(format, b);
  int largest = 0;
  for (std::size_t i = 0; i < left.size(); ++i) {
    largest = std::max(largest, std::abs(left[i] - right.at(i)));
  }
  return largest;
}

}  // namespace ebbscale::kernels
