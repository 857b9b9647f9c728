#include "kernels/graph/graph_builder.h"

#include <algorithm>
#include <string>
#include <utility>

namespace ebbscale::kernels {
namespace {

constexpr int phases = 4;
// A layer that only moves values has a weight for every pair of channels, so these bound memory.
constexpr int most_channels = 64 * phases;
constexpr std::size_t most_layers = 1024;

void require_channels(int count) {
  if (count > most_channels) throw Unsupported("of too many channels");
}

int phases_of(Value x) { return x.doubled && !x.repeated ? phases : 1; }

std::vector<float> for_each_stored_channel(const std::vector<float>& values, Value x) {
  std::vector<float> spread(x.channels * phases_of(x));
  for (std::size_t c = 0; c < spread.size(); ++c) {
    spread[c] = values[values.size() == 1 ? 0 : c / phases_of(x)];
  }
  return spread;
}

// The same convolution, on the four phases of a doubled tensor.
Term across_phases(const Term& wide, int out_channels) {
  Term term{wide.tensor, wide.channels * phases, wide.side == 1 ? 1 : 3};
  term.weights.resize(term.weight_index(out_channels * phases, 0, 0));
  const int centre = 2 * term.radius() - wide.radius();
  for (int out = 0; out < out_channels * phases; ++out) {
    for (int in = 0; in < wide.channels; ++in) {
      for (int tap = 0; tap < wide.taps(); ++tap) {
        const int y = centre + out / 2 % 2 + tap / wide.side;
        const int x = centre + out % 2 + tap % wide.side;
        const int source = in * phases + y % 2 * 2 + x % 2;
        term.weights[term.weight_index(out, source, y / 2 * term.side + x / 2)] =
            wide.weight(out / phases, in, tap);
      }
    }
  }
  return term;
}

// Channel c of the result is channel source_of(c).
Term selection(int tensor, int in_channels, int out_channels, auto source_of) {
  Term term{tensor, in_channels};
  term.weights.resize(term.weight_index(out_channels, 0, 0));
  for (int c = 0; c < out_channels; ++c) term.weights[term.weight_index(c, source_of(c), 0)] = 1;
  return term;
}

}  // namespace

Value GraphBuilder::append(Layer layer, Value shape) {
  if (graph_.layers.size() == most_layers) throw Unsupported("beyond the limit of 1,024 layers");
  shape.tensor = static_cast<int>(graph_.layers.size());
  shape.edge_margin = 0;
  graph_.layers.push_back(std::move(layer));
  return shape;
}

template <typename SourceOf>
Layer GraphBuilder::gather(int tensor, int channels, SourceOf source_of) const {
  return {{selection(tensor, graph_.channels(tensor), channels, source_of)}, channels};
}

std::vector<int> GraphBuilder::parts_of(int tensor) const {
  return parts_.contains(tensor) ? parts_.at(tensor) : std::vector{tensor};
}

// A term for each of the tensors that `whole` reads side by side.
std::vector<Term> GraphBuilder::split(const Term& whole, const std::vector<int>& parts) const {
  std::vector<Term> terms;
  int first = 0;
  for (const int tensor : parts) {
    Term term{tensor, graph_.channels(tensor), whole.side, whole.edge_padding};
    for (int out = 0; whole.weight_index(out, 0, 0) < whole.weights.size(); ++out) {
      const float* row = &whole.weights[whole.weight_index(out, first, 0)];
      term.weights.insert(term.weights.end(), row, row + term.weight_index(1, 0, 0));
    }
    first += term.channels;
    terms.push_back(std::move(term));
  }
  return terms;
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
  Term term{x.tensor, x.channels, convolution.side, x.edge_margin > 0, convolution.weights};
  if (x.doubled) term = across_phases(term, convolution.out_channels);
  Layer layer{.terms = split(term, parts_of(x.tensor)),
              .out_channels = convolution.out_channels * phases_of(x),
              .macs_per_pixel = static_cast<int>(convolution.weights.size()) * phases_of(x)};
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

Value GraphBuilder::sigmoid(Value x) {
  Layer layer = copy_of(x);
  layer.sigmoid = true;
  return append(std::move(layer), x);
}

Value GraphBuilder::multiply(Value x, const std::vector<float>& factor) {
  Layer layer = copy_of(x);
  Term& term = layer.terms.front();
  const auto factors = for_each_stored_channel(factor, x);
  for (int c = 0; c < layer.out_channels; ++c)
    term.weights[term.weight_index(c, c, 0)] = factors[c];
  return append(std::move(layer), x);
}

Value GraphBuilder::add(Value x, const std::vector<float>& term) {
  Layer layer = copy_of(x);
  layer.bias = for_each_stored_channel(term, x);
  return append(std::move(layer), x);
}

// Makes y the operand: the one with a single channel, or else the older one. Then the operation can
// be fused into the layer that makes the other. True if they changed places.
bool GraphBuilder::order_operands(Value& x, Value& y) {
  if (x.doubled != y.doubled) throw Unsupported("of tensors of different sizes");
  if (x.channels != y.channels && x.channels != 1 && y.channels != 1) {
    throw Unsupported("of tensors of " + std::to_string(x.channels) + " and " +
                      std::to_string(y.channels) + " channels");
  }
  const auto rank = [&](Value v) { return std::pair(graph_.channels(v.tensor) > 1, v.tensor); };
  const bool swapped = rank(x) < rank(y);
  if (swapped) std::swap(x, y);
  const int channels = std::max(x.channels, y.channels);
  if (graph_.channels(y.tensor) > 1) y = stored(y, channels);
  x = stored(x, channels);
  return swapped;
}

Value GraphBuilder::add(Value x, Value y, float y_gain) {
  if (order_operands(x, y) && y_gain != 1) x = multiply(x, {std::exchange(y_gain, 1.0F)});
  Layer layer = copy_of(x);
  layer.early = Operand{y.tensor, y_gain};
  return append(std::move(layer), x);
}

Value GraphBuilder::product(Value x, Value y) {
  order_operands(x, y);
  Layer layer = copy_of(x);
  layer.factor = Operand{y.tensor};
  return append(std::move(layer), x);
}

Value GraphBuilder::concatenate(const std::vector<Value>& parts) {
  Value whole = stored(parts.front(), parts.front().channels);
  for (auto part = parts.begin() + 1; part != parts.end(); ++part) {
    if (part->doubled != whole.doubled) throw Unsupported("of tensors of different sizes");
    std::vector<int> tensors = parts_of(whole.tensor);
    if (tensors.size() == Layer::max_terms) tensors = {whole.tensor};
    tensors.push_back(stored(*part, part->channels).tensor);
    whole.channels += part->channels;
    const int count = whole.channels * phases_of(whole);
    require_channels(count);
    const Term copy = selection(0, count, count, [](int c) { return c; });
    whole = append({split(copy, tensors), count}, whole);
    parts_[whole.tensor] = tensors;
  }
  return whole;
}

Value GraphBuilder::depth_to_space(Value x, bool channels_outermost) {
  if (x.doubled) throw Unsupported("of a tensor that is already doubled");
  if (x.channels % phases != 0) throw Unsupported("of a channel count that 4 does not divide");
  const Value result{.tensor = x.tensor, .channels = x.channels / phases, .doubled = true};
  if (channels_outermost || result.channels == 1) return result;
  const auto source_of = [&](int c) { return c % phases * result.channels + c / phases; };
  return append(gather(x.tensor, x.channels, source_of), result);
}

Value GraphBuilder::space_to_depth(Value x) {
  if (!x.doubled) throw Unsupported("of a tensor that is not doubled");
  x = stored(x, x.channels);
  const Value result{.tensor = x.tensor, .channels = x.channels * phases};
  if (x.channels == 1) return result;
  const auto source_of = [&](int c) { return c % x.channels * phases + c / x.channels; };
  return append(gather(x.tensor, result.channels, source_of), result);
}

Value GraphBuilder::pad_edges(Value x, int margin) const {
  if (x.doubled || !std::ranges::all_of(parts_of(x.tensor), is_input)) {
    throw Unsupported("of anything but the input");
  }
  x.edge_margin = margin;
  return x;
}

Value GraphBuilder::repeat_pixels(Value x) {
  if (x.doubled) throw Unsupported("of a tensor that is already doubled");
  require_channels(x.channels * phases);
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
