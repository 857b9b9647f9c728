// The loss's gradients for one branch of network.py, over a batch of patches.
//
// PyTorch's CPU convolutions are slow at 16 channels. Here a patch goes forward and backward
// through every layer while it is in cache, and a head shares its input's transform with the layer
// beside it. Weights arrive already transformed, so autograd carries their gradient back to the 3x3
// taps.

#include <cmath>
#include <vector>

#include "winograd.h"

namespace ebbscale::training {

// Mirrored by _Call in gradients.py. Matrices are [layer][points][outputs][16], and their
// transposes [layer][points][16][16], with zeros after a head's four outputs.
struct Call {
  int patches, depth, heads;
  const int* head_depths;
  const float* luma;           // [patch][side + 4][side + 4]
  const float* wanted;         // [patch][side][side][4]
  const float* pixel_weights;  // [side][side], summing to 1
  const float* loss_weights;   // [patch][head]
  const float *trunk_transposed, *heads_transposed;
  const float *stem, *bias, *slope, *trunk, *head_matrices;  // the stem is [25][16]
  float *stem_gradient, *bias_gradient, *slope_gradient, *trunk_gradient, *heads_gradient;
};

namespace {

constexpr int side = 32;  // of a patch; SIDE in patches.py
constexpr int area = side * side;
constexpr int tiles_across = side / 4;
constexpr int stem_side = 5;
constexpr int luma_side = side + stem_side - 1;
constexpr int phases = 4;
constexpr int matrix = points * channels * channels;
constexpr int head_matrix = points * phases * channels;
static_assert(side % 8 == 0 && area % (16 * block) == 0);

using Phases [[gnu::vector_size(phases * sizeof(float))]] = float;
using Plane = std::array<Cell, area>;
using Errors = std::array<std::array<float, phases>, area>;

// Where a tile begins in rows of `pitch` pixels.
constexpr int origin(int tile, int pitch) {
  return tile / tiles_across * 4 * pitch + tile % tiles_across * 4;
}

// PReLU(z + bias) - PReLU(bias); see network.py.
struct Activation {
  Pixel bias, slope;
  Pixel gain(Pixel z) const { return z + bias < 0 ? slope : Pixel{} + 1; }
  Pixel negative(Pixel z) const { return z + bias < 0 ? z + bias : Pixel{}; }
  Pixel operator()(Pixel z) const { return gain(z) * (z + bias) - gain(Pixel{}) * bias; }
};

// A patch with a border of one pixel.
class Bordered {
 public:
  void clear() { cells_.assign(cells_.size(), Cell{}); }

  void each_pixel(auto visit) {
    for (int y = 0; y < side; ++y) {
      Cell* row = &cells_[(y + 1) * pitch + 1];
      for (int x = 0; x < side; ++x) visit(y * side + x, row[x].value);
    }
  }

  void transform(int first, Block& result) const {
    for (int t = 0; t < block; ++t) {
      const Cell* cells = &cells_[origin(first + t, pitch)];
      transform_tile<6, 6, into_points>(
          [&](int y, int x) { return cells[y * pitch + x].value; },
          [&](int y, int x, Pixel value) { result[y * 6 + x][t].value = value; });
    }
  }

  void add_gradients(int first, const Block& gradients) {
    for (int t = 0; t < block; ++t) {
      Cell* cells = &cells_[origin(first + t, pitch)];
      transform_tile<6, 6, into_points_transposed>(
          [&](int y, int x) { return gradients[y * 6 + x][t].value; },
          [&](int y, int x, Pixel value) { cells[y * pitch + x].value += value; });
    }
  }

 private:
  static constexpr int pitch = side + 2;
  std::vector<Cell> cells_ = std::vector<Cell>(std::size_t{pitch} * pitch);
};

void write_tiles(int first, const Block& products, auto write) {
  for (int t = 0; t < block; ++t) {
    const int corner = origin(first + t, side);
    transform_tile<6, 4, from_points>(
        [&](int y, int x) { return products[y * 6 + x][t].value; },
        [&](int y, int x, Pixel value) { write(corner + y * side + x, value); });
  }
}

void read_gradients(int first, Block& gradients, auto read) {
  for (int t = 0; t < block; ++t) {
    const int corner = origin(first + t, side);
    transform_tile<4, 6, from_points_transposed>(
        [&](int y, int x) { return read(corner + y * side + x); },
        [&](int y, int x, Pixel value) { gradients[y * 6 + x][t].value = value; });
  }
}

class Pass {
 public:
  explicit Pass(const Call& call)
      : call_(call), planes_(call.depth + 1), errors_(call.heads), head_at_(call.depth + 1, -1) {
    for (int head = 0; head < call.heads; ++head) head_at_[call.head_depths[head]] = head;
  }

  void add_patch(long patch) {
    const float* luma = call_.luma + patch * luma_side * luma_side;
    stem_forward(luma);
    for (int depth = 0; depth <= call_.depth; ++depth) forward(depth);
    for (int head = 0; head < call_.heads; ++head) {
      differentiate_loss(errors_[head], call_.wanted + patch * area * phases,
                         call_.loss_weights[patch * call_.heads + head]);
    }
    for (int depth = call_.depth; depth >= 0; --depth) backward(depth);
    stem_backward(luma);
  }

 private:
  void stem_forward(const float* luma) {
    for (int at = 0; at < area; at += 8) {
      const float* window = luma + at / side * luma_side + at % side;
      std::array<Cell, 8> sums{};
#pragma GCC unroll 25
      for (int tap = 0; tap < stem_side * stem_side; ++tap) {
        const Pixel weights = load(call_.stem + tap * channels);
        const float* samples = window + tap / stem_side * luma_side + tap % stem_side;
#pragma GCC unroll 8
        for (int x = 0; x < 8; ++x) sums[x].value += samples[x] * weights;
      }
      for (int x = 0; x < 8; ++x) planes_[0][at + x] = sums[x];
    }
  }

  void stem_backward(const float* luma) {
    std::array<Cell, std::size_t{stem_side} * stem_side> sums{};
    for (int at = 0; at < area; ++at) {
      const float* window = luma + at / side * luma_side + at % side;
#pragma GCC unroll 25
      for (int tap = 0; tap < stem_side * stem_side; ++tap) {
        sums[tap].value +=
            window[tap / stem_side * luma_side + tap % stem_side] * planes_[0][at].value;
      }
    }
    for (int tap = 0; tap < stem_side * stem_side; ++tap) {
      add_to(call_.stem_gradient + tap * channels, sums[tap].value);
    }
  }

  Activation activate(int depth) {
    const Activation activation{load(call_.bias + depth * channels),
                                load(call_.slope + depth * channels)};
    const Cell* z = planes_[depth].data();
    activated_.each_pixel([=](int at, Pixel& pixel) { pixel = activation(z[at].value); });
    return activation;
  }

  void forward(int depth) {
    activate(depth);
    const int head = head_at_[depth];
    for (int first = 0; first < area / 16; first += block) {
      activated_.transform(first, tiles_);
      if (head >= 0) {
        multiply<channels>(tiles_, call_.heads_transposed + head * matrix, products_);
        write_tiles(first, products_, [errors = errors_[head].data()](int at, Pixel value) {
          std::memcpy(&errors[at], &value, sizeof(Phases));
        });
      }
      if (depth < call_.depth) {
        multiply<channels>(tiles_, call_.trunk_transposed + depth * matrix, products_);
        write_tiles(first, products_, [next = planes_[depth + 1].data()](int at, Pixel value) {
          next[at].value = value;
        });
      }
    }
  }

  // Turns a head's output into the gradient of its weighted rms error.
  void differentiate_loss(Errors& errors, const float* wanted, float weight) const {
    std::array<float, phases> squares{};
    for (int at = 0; at < area; ++at) {
      for (int phase = 0; phase < phases; ++phase) {
        const float error = errors[at][phase] - wanted[at * phases + phase];
        errors[at][phase] = call_.pixel_weights[at] * error;
        squares[phase] += errors[at][phase] * error;
      }
    }
    const float rms = std::sqrt((squares[0] + squares[1] + squares[2] + squares[3]) / phases);
    const float scale = weight / (phases * rms + 1e-12F);
    for (auto& pixel : errors) {
      for (float& error : pixel) error *= scale;
    }
  }

  // Replaces the plane at `depth` with its gradient, as has been done for those after it.
  void backward(int depth) {
    const Activation activation = activate(depth);
    const int head = head_at_[depth];
    gradient_.clear();
    for (int first = 0; first < area / 16; first += block) {
      activated_.transform(first, tiles_);
      if (head >= 0) {
        read_gradients(first, head_products_, [errors = errors_[head].data()](int at) {
          return Pixel{errors[at][0], errors[at][1], errors[at][2], errors[at][3]};
        });
        add_outer_products<phases>(head_products_, tiles_,
                                   call_.heads_gradient + head * head_matrix);
      }
      if (depth < call_.depth) {
        read_gradients(first, products_,
                       [next = planes_[depth + 1].data()](int at) { return next[at].value; });
        add_outer_products<channels>(products_, tiles_, call_.trunk_gradient + depth * matrix);
        multiply<channels>(products_, call_.trunk + depth * matrix, tiles_);
      } else {
        tiles_ = {};
      }
      if (head >= 0) {
        multiply<phases, true>(head_products_, call_.head_matrices + head * head_matrix, tiles_);
      }
      gradient_.add_gradients(first, tiles_);
    }
    Pixel bias_gradient{}, slope_gradient{};
    gradient_.each_pixel([&, plane = planes_[depth].data()](int at, Pixel gradient) {
      const Pixel z = plane[at].value;
      plane[at].value = gradient * activation.gain(z);
      bias_gradient += gradient * (activation.gain(z) - activation.gain(Pixel{}));
      slope_gradient += gradient * (activation.negative(z) - activation.negative(Pixel{}));
    });
    add_to(call_.bias_gradient + depth * channels, bias_gradient);
    add_to(call_.slope_gradient + depth * channels, slope_gradient);
  }

  const Call call_;
  std::vector<Plane> planes_;  // each layer's result, before its activation
  std::vector<Errors> errors_;
  std::vector<int> head_at_;
  Bordered activated_, gradient_;
  Block tiles_, products_, head_products_;
};

}  // namespace

extern "C" void add_gradients(const Call* call) {
  Pass pass(*call);
  for (long patch = 0; patch < call->patches; ++patch) pass.add_patch(patch);
}

}  // namespace ebbscale::training
