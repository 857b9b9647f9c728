// A model as the kernels run it: a list of fused convolutions, all at the input's size.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ebbscale::kernels {

// A tensor goes by the index of the layer that makes it, or is one of the model's inputs. The moved
// ones are the stream's history; docs/models.md defines them.
inline constexpr int luma_input = -1;
inline constexpr int moved_input = -2;
inline constexpr int moved_output = -3;  // as four phases

constexpr bool is_input(int tensor) { return tensor < 0; }

// Finding the motion and moving both pictures, with a difference counted as a multiply-add.
// docs/performance.md has the sum.
inline constexpr int motion_macs_per_pixel = 100;
inline constexpr int warp_macs_per_pixel = 75;

// One tensor's part in a layer's convolution.
struct Term {
  int tensor = luma_input;
  int channels = 1;
  int side = 1;                // 1, 3 or 5
  bool edge_padding = false;   // only of an input; otherwise zeros lie beyond the edge
  std::vector<float> weights;  // [out][in][side][side]

  int radius() const { return side / 2; }
  int taps() const { return side * side; }
  std::size_t weight_index(int out, int in, int tap) const {
    return (static_cast<std::size_t>(out) * channels + in) * taps() + tap;
  }
  // Zero for channels that it lacks.
  float weight(int out, int in, int tap) const {
    const std::size_t index = weight_index(out, in, tap);
    return in < channels && index < weights.size() ? weights[index] : 0;
  }
};

// A tensor that is used pixel by pixel. It has as many channels as the layer, or one.
struct Operand {
  int tensor = luma_input;
  float gain = 1;  // 1 or -1; a factor's is 1
};

// terms + bias + early -> PReLU -> clip -> sigmoid -> + shift -> * factor -> + late
struct Layer {
  static constexpr int max_terms = 3;

  std::vector<Term> terms;  // so a concatenation moves nothing
  int out_channels = 1;
  // One value an output channel. An empty stage is left out.
  std::vector<float> bias, slope, low, high, shift;
  bool sigmoid = false;
  std::optional<Operand> early, factor, late;
  // Its four channels are the 2x2 pixels of an exit's picture, and no layer reads them.
  bool is_exit = false;
  int macs_per_pixel = 0;  // of the model's own convolutions; 0 if the layer only moves values

  std::size_t weight_count() const;
  // Whether its convolution does nothing.
  bool copies_channels() const;
  std::vector<int> operands() const;
  // The tensors that it reads: those of its terms, then its operands.
  std::vector<int> sources() const;
  void change_sources(auto changed) {
    for (Term& term : terms) term.tensor = changed(term.tensor);
    for (auto* operand : {&early, &factor, &late}) {
      if (*operand) (*operand)->tensor = changed((*operand)->tensor);
    }
  }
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
  int channels(int tensor) const {
    return is_input(tensor) ? (tensor == moved_output ? 4 : 1) : layers[tensor].out_channels;
  }
  // The layers that an exit needs, in order. Exits count from 1.
  std::vector<int> layers_for(int exit) const;
  bool uses_history(int exit) const;
  bool uses_history() const;
  // With motion and warp, if the exit uses history.
  int macs_per_pixel(int exit) const;
};

}  // namespace ebbscale::kernels
