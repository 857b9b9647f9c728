// A model as the kernels run it: a list of fused convolutions, all at the input's size.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ebbscale::kernels {

// A tensor goes by the index of the layer that makes it, or by this.
inline constexpr int model_input = -1;

struct Residual {
  int tensor = model_input;  // with as many channels as the layer, or with one
  float gain = 1;
  bool after_activation = false;
};

// convolution + bias [+ residual] -> PReLU -> clip -> + shift [+ residual]
struct Layer {
  int input = model_input;
  int in_channels = 1;
  int out_channels = 1;
  int side = 1;                // 1, 3 or 5
  bool edge_padding = false;   // only of the model's input; otherwise zeros lie beyond the edge
  std::vector<float> weights;  // [out][in][side][side]
  // One value an output channel. An empty stage is left out.
  std::vector<float> bias, slope, low, high, shift;
  std::optional<Residual> residual;
  // Its four channels are the 2x2 pixels of an exit's picture, and no layer reads them.
  bool is_exit = false;
  int macs_per_pixel = 0;  // of the model's own convolution; 0 if the layer only moves values

  int radius() const { return side / 2; }
  std::size_t weight_index(int out, int in, int tap) const {
    return (static_cast<std::size_t>(out) * in_channels + in) * side * side + tap;
  }
  float weight(int out, int in, int tap) const {
    return out < out_channels && in < in_channels ? weights[weight_index(out, in, tap)] : 0;
  }
  // Whether its convolution does nothing.
  bool copies_channels() const;
  // The tensors that it reads.
  std::vector<int> sources() const;
};

struct Exit {
  int layer = 0;
  std::optional<double> psnr_db;
};

struct Graph {
  std::vector<Layer> layers;                 // each after those that it reads
  std::vector<Exit> exits;                   // cheapest first
  bool half_storage = false;                 // asks for activations in half floats, to save memory
  std::map<std::string, std::string> notes;  // the file's other metadata: its licence and so on

  int exit_count() const { return static_cast<int>(exits.size()); }
  int channels(int tensor) const { return tensor == model_input ? 1 : layers[tensor].out_channels; }
  // The layers that an exit needs, in order. Exits count from 1.
  std::vector<int> layers_for(int exit) const;
  int macs_per_pixel(int exit) const;
};

}  // namespace ebbscale::kernels
