#include "kernels/graph/graph_builder.h"

#include <string>

namespace ebbscale::kernels {
namespace {

constexpr int phases = 4;

int phases_of(Value x) { return x.doubled && !x.repeated ? phases : 1; }

std::vector<float> for_each_stored_channel(const std::vector<float>& values, Value x) {
  std::vector<float> spread(x.channels * phases_of(x));
  for (std::size_t c = 0; c < spread.size(); ++c) {
    spread[c] = values[values.size() == 1 ? 0 : c / phases_of(x)];
  }
  return spread;
}

// The same convolution, on the four phases of a doubled tensor.
Layer across_phases(const Layer& wide) {
  Layer layer{.input = wide.input,
              .in_channels = wide.in_channels * phases,
              .out_channels = wide.out_channels * phases,
              .side = wide.side == 1 ? 1 : 3,
              .macs_per_pixel = wide.macs_per_pixel * phases};
  layer.weights.resize(layer.weight_index(layer.out_channels, 0, 0));
  const int centre = 2 * layer.radius() - wide.radius();
  for (int out = 0; out < layer.out_channels; ++out) {
    for (int in = 0; in < wide.in_channels; ++in) {
      for (int tap = 0; tap < wide.side * wide.side; ++tap) {
        const int y = centre + out / 2 % 2 + tap / wide.side;
        const int x = centre + out % 2 + tap % wide.side;
        const int source = in * phases + y % 2 * 2 + x % 2;
        layer.weights[layer.weight_index(out, source, y / 2 * layer.side + x / 2)] =
            wide.weight(out / phases, in, tap);
      }
    }
  }
  return layer;
}

}  // namespace

Value GraphBuilder::append(Layer layer, Value shape) {
  shape.tensor = static_cast<int>(graph_.layers.size());
  shape.edge_margin = 0;
  graph_.layers.push_back(std::move(layer));
  return shape;
}

// A layer whose channel c is channel source_of(c) of the tensor.
template <typename SourceOf>
Layer GraphBuilder::gather(int tensor, int channels, SourceOf source_of) const {
  Layer layer{.input = tensor, .in_channels = graph_.channels(tensor), .out_channels = channels};
  layer.weights.resize(layer.weight_index(channels, 0, 0));
  for (int c = 0; c < channels; ++c) layer.weights[layer.weight_index(c, source_of(c), 0)] = 1;
  return layer;
}

Layer GraphBuilder::copy_of(Value x) const {
  return gather(x.tensor, graph_.channels(x.tensor), [](int c) { return c; });
}

// x with every pixel really stored, and a single channel spread over `channels`.
Value GraphBuilder::stored(Value x, int channels) {
  if (!x.repeated && x.channels == channels) return x;
  const int count = x.doubled ? phases : 1;
  const auto source_of = [&](int c) {
    return c / count % x.channels * phases_of(x) + c % phases_of(x);
  };
  return append(gather(x.tensor, channels * count, source_of),
                {.channels = channels, .doubled = x.doubled});
}

Value GraphBuilder::convolve(Value x, const Convolution& convolution) {
  x = stored(x, x.channels);
  Layer layer{.input = x.tensor,
              .in_channels = x.channels,
              .out_channels = convolution.out_channels,
              .side = convolution.side,
              .edge_padding = x.edge_margin > 0,
              .weights = convolution.weights,
              .macs_per_pixel = static_cast<int>(convolution.weights.size())};
  if (x.doubled) layer = across_phases(layer);
  x.channels = convolution.out_channels;
  if (!convolution.bias.empty()) layer.bias = for_each_stored_channel(convolution.bias, x);
  return append(std::move(layer), x);
}

Value GraphBuilder::prelu(Value x, const std::vector<float>& slope) {
  Layer layer = copy_of(x);
  layer.slope = for_each_stored_channel(slope, x);
  return append(std::move(layer), x);
}

Value GraphBuilder::clip(Value x, float low, float high) {
  Layer layer = copy_of(x);
  layer.low = for_each_stored_channel({low}, x);
  layer.high = for_each_stored_channel({high}, x);
  return append(std::move(layer), x);
}

Value GraphBuilder::multiply(Value x, const std::vector<float>& factor) {
  Layer layer = copy_of(x);
  const auto factors = for_each_stored_channel(factor, x);
  for (int c = 0; c < layer.out_channels; ++c) {
    layer.weights[layer.weight_index(c, c, 0)] = factors[c];
  }
  return append(std::move(layer), x);
}

Value GraphBuilder::add(Value x, const std::vector<float>& term) {
  Layer layer = copy_of(x);
  layer.bias = for_each_stored_channel(term, x);
  return append(std::move(layer), x);
}

Value GraphBuilder::add(Value x, Value y, float y_gain) {
  if (x.doubled != y.doubled) throw Unsupported("of tensors of different sizes");
  if (x.channels != y.channels && x.channels != 1 && y.channels != 1) {
    throw Unsupported("of tensors of " + std::to_string(x.channels) + " and " +
                      std::to_string(y.channels) + " channels");
  }
  // The residual should be the one with a single channel, or else the older one: then the sum
  // can be fused into the layer that makes the other.
  const auto rank = [&](Value v) { return std::pair(graph_.channels(v.tensor) > 1, v.tensor); };
  if (rank(x) < rank(y)) {
    std::swap(x, y);
    if (y_gain != 1) x = multiply(x, {y_gain});
    y_gain = 1;
  }
  const int channels = std::max(x.channels, y.channels);
  if (graph_.channels(y.tensor) > 1) y = stored(y, channels);
  x = stored(x, channels);
  Layer layer = copy_of(x);
  layer.residual = Residual{.tensor = y.tensor, .gain = y_gain};
  return append(std::move(layer), x);
}

Value GraphBuilder::depth_to_space(Value x, bool channels_outermost) {
  if (x.doubled) throw Unsupported("of a tensor that is already doubled");
  if (x.channels % phases != 0) throw Unsupported("of a channel count that 4 does not divide");
  const Value result{.tensor = x.tensor, .channels = x.channels / phases, .doubled = true};
  if (channels_outermost || result.channels == 1) return result;
  const auto source_of = [&](int c) { return c % phases * result.channels + c / phases; };
  return append(gather(x.tensor, x.channels, source_of), result);
}

Value GraphBuilder::repeat_pixels(Value x) {
  if (x.doubled) throw Unsupported("of a tensor that is already doubled");
  return {.tensor = x.tensor, .channels = x.channels, .doubled = true, .repeated = true};
}

void GraphBuilder::add_exit(Value x) {
  if (!x.doubled) throw Unsupported("that is not twice the input's size");
  if (x.channels != 1) throw Unsupported("of " + std::to_string(x.channels) + " channels");
  x = stored(x, 1);
  Layer layer = copy_of(x);
  layer.is_exit = true;
  graph_.exits.push_back({.layer = append(std::move(layer), x).tensor});
}

}  // namespace ebbscale::kernels
