// Turns a model's operators into layers, one for each; fusion.h then joins them.
//
// Everything runs at the input's size. A doubled tensor of C channels is held as 4C, with pixel
// (2y + i, 2x + j) of channel c in channel 4c + 2i + j. So a pixel shuffle moves nothing, and a
// convolution after it becomes a wider one before it.
#pragma once

#include <map>
#include <stdexcept>
#include <vector>

#include "kernels/graph/graph.h"

namespace ebbscale::kernels {

// The model asks for something that the kernels cannot do.
class Unsupported : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A tensor as the model sees it.
struct Value {
  int tensor = luma_input;
  int channels = 1;
  bool doubled = false;
  bool repeated = false;  // doubled by repeating each pixel of `tensor`, which is left as it was
  int edge_margin = 0;    // added by a Pad, for a convolution to use up
};

struct Convolution {
  int out_channels = 1;
  int side = 1;
  std::vector<float> weights;  // [out][in][side][side]
  std::vector<float> bias;     // may be empty
};

class GraphBuilder {
 public:
  // Each list of constants has one value for each channel, or one for all.
  Value convolve(Value x, const Convolution& convolution);
  Value prelu(Value x, const std::vector<float>& slope);
  Value clip(Value x, float low, float high);
  Value sigmoid(Value x);
  Value multiply(Value x, const std::vector<float>& factor);
  Value product(Value x, Value y);
  Value add(Value x, const std::vector<float>& term);
  Value add(Value x, Value y, float y_gain);
  Value concatenate(const std::vector<Value>& parts);
  Value depth_to_space(Value x, bool channels_outermost);
  Value space_to_depth(Value x);
  Value pad_edges(Value x, int margin) const;
  static Value repeat_pixels(Value x);
  void add_exit(Value x);

  Graph take() { return std::move(graph_); }

 private:
  Value append(Layer layer, Value shape);
  Value stored(Value x, int channels);
  bool order_operands(Value& x, Value& y);
  std::vector<int> parts_of(int tensor) const;
  std::vector<Term> split(const Term& whole, const std::vector<int>& parts) const;
  template <typename SourceOf>
  Layer gather(int tensor, int channels, SourceOf source_of) const;
  Layer copy_of(Value x) const;

  Graph graph_;
  // What each concatenation is made of. A convolution reads those, and the copy goes unused.
  std::map<int, std::vector<int>> parts_;
};

}  // namespace ebbscale::kernels
