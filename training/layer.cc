// One training layer, forward and backward: an activation, then a 3x3 convolution of 16 channels.
//
// PyTorch's CPU convolutions are slow at this width. This one uses Winograd F(4x4, 3x3) and keeps
// each patch in cache. Tensors are NHWC; a patch's sides are multiples of 4 and its area of 128.
// Weights arrive already transformed, so autograd carries their gradient back to the 3x3 taps.

#include <array>
#include <cstring>
#include <vector>

namespace {

constexpr int channels = 16;
constexpr int block = 8;    // tiles multiplied together
constexpr int points = 36;  // of one transformed tile

using Pixel [[gnu::vector_size(channels * sizeof(float))]] = float;
struct Cell {
  Pixel value;
};
using Four = std::array<Cell, 4>;
using Six = std::array<Cell, 6>;
using Block = std::array<std::array<Cell, block + 1>, points>;  // +1 spreads it over cache sets

// The two Winograd transforms along one axis, and their transposes for the gradients.
inline Six into_points(const Six& line) {
  const auto [a, b, c, d, e, f] = line;
  const Pixel p = e.value - 4 * c.value, q = d.value - 4 * b.value;
  const Pixel r = e.value - c.value, s = d.value - b.value;
  return {4 * a.value - 5 * c.value + e.value, p + q, p - q, r + 2 * s, r - 2 * s,
          4 * b.value - 5 * d.value + f.value};
}

inline Six into_points_transposed(const Six& line) {
  const auto [a, b, c, d, e, f] = line;
  const Pixel p = b.value + c.value, q = b.value - c.value;
  const Pixel r = d.value + e.value, s = d.value - e.value;
  return {4 * a.value,
          4 * f.value - 4 * q - 2 * s,
          -5 * a.value - 4 * p - r,
          q + 2 * s - 5 * f.value,
          a.value + p + r,
          f.value};
}

inline Four from_points(const Six& line) {
  const auto [a, b, c, d, e, f] = line;
  const Pixel p = b.value + c.value, q = b.value - c.value;
  const Pixel r = d.value + e.value, s = d.value - e.value;
  return {a.value + p + r, q + 2 * s, p + 4 * r, q + 8 * s + f.value};
}

inline Six from_points_transposed(const Four& line) {
  const auto [a, b, c, d] = line;
  const Pixel p = a.value + c.value, q = b.value + d.value;
  const Pixel r = a.value + 4 * c.value, s = 2 * b.value + 8 * d.value;
  return {a.value, p + q, p - q, r + s, r - s, d.value};
}

// Applies a transform down the columns and then along the rows of one tile.
template <int From, int To, auto Transform>
inline void transform_tile(auto read, auto write) {
  std::array<std::array<Cell, To>, From> columns;
#pragma GCC unroll 6
  for (int x = 0; x < From; ++x) {
    std::array<Cell, From> line;
#pragma GCC unroll 6
    for (int y = 0; y < From; ++y) line[y].value = read(y, x);
    columns[x] = Transform(line);
  }
#pragma GCC unroll 6
  for (int y = 0; y < To; ++y) {
    std::array<Cell, From> line;
#pragma GCC unroll 6
    for (int x = 0; x < From; ++x) line[x] = columns[x][y];
    const auto row = Transform(line);
#pragma GCC unroll 6
    for (int x = 0; x < To; ++x) write(y, x, row[x].value);
  }
}

template <int Count = channels>
inline Pixel load(const float* from) {
  Pixel pixel{};
#pragma GCC unroll 16
  for (int i = 0; i < Count; ++i) pixel[i] = from[i];
  return pixel;
}

template <>
inline Pixel load<channels>(const float* from) {
  Pixel pixel;
  std::memcpy(&pixel, from, sizeof pixel);
  return pixel;
}

template <int Count = channels>
inline void store(float* to, Pixel pixel) {
  std::memcpy(to, &pixel, Count * sizeof(float));
}

// result = tiles x weights at each point, where weights is [points][Depth][channels]. The memory
// bus is idle meanwhile, so a block's worth of pixels is fetched from each of `wanted_next`.
template <int Depth>
void multiply(const Block& tiles, const float* weights, Block& result,
              std::array<const float*, 2> wanted_next) {
  for (int point = 0; point < points; ++point) {
    for (const float* pixels : wanted_next) {
      for (int i = 0; i < 4; ++i) __builtin_prefetch(pixels + (point * 4 + i) * channels, 0, 2);
    }
    std::array<Cell, block> sums{};
#pragma GCC unroll 16
    for (int k = 0; k < Depth; ++k) {
      const Pixel row = load(weights + (point * Depth + k) * channels);
#pragma GCC unroll 8
      for (int t = 0; t < block; ++t) sums[t].value += tiles[point][t].value[k] * row;
    }
#pragma GCC unroll 8
    for (int t = 0; t < block; ++t) result[point][t] = sums[t];
  }
}

// sums += gradients' x tiles at each point, where sums is [points][Outputs][channels].
template <int Outputs>
void add_outer_products(const Block& gradients, const Block& tiles, float* sums) {
  for (int point = 0; point < points; ++point) {
#pragma GCC unroll 16
    for (int k = 0; k < Outputs; ++k) {
      float* row = sums + (point * Outputs + k) * channels;
      Pixel sum = load(row);
#pragma GCC unroll 8
      for (int t = 0; t < block; ++t) sum += gradients[point][t].value[k] * tiles[point][t].value;
      store(row, sum);
    }
  }
}

// PReLU(z + bias) - PReLU(bias); see network.py.
struct Activation {
  Pixel bias, slope;
  Pixel gain(Pixel z) const { return z + bias < 0 ? slope : Pixel{} + 1; }
  Pixel negative(Pixel z) const { return z + bias < 0 ? z + bias : Pixel{}; }
  Pixel operator()(Pixel z) const { return gain(z) * (z + bias) - gain(Pixel{}) * bias; }
};

// One patch with a border of zeros.
class Patch {
 public:
  Patch(int height, int width) : height_(height), width_(width), cells_(pitch() * (height + 2)) {}

  int tiles() const { return height_ * width_ / 16; }
  // Where a tile's outputs begin in a patch without a border.
  int origin(int tile) const { return tile / (width_ / 4) * 4 * width_ + tile % (width_ / 4) * 4; }
  int pitch() const { return width_ + 2; }
  Cell* corner(int tile) { return &cells_[origin(tile) + origin(tile) / width_ * 2]; }
  void clear() { cells_.assign(cells_.size(), Cell{}); }

  void each_pixel(auto visit) {
    for (int y = 0; y < height_; ++y) {
      Cell* row = &cells_[(y + 1) * pitch() + 1];
      for (int x = 0; x < width_; ++x) visit((y * width_ + x) * channels, row[x].value);
    }
  }

  void transform(int first, Block& result) {
    for (int t = 0; t < block; ++t) {
      const Cell* cells = corner(first + t);
      transform_tile<6, 6, into_points>(
          [cells, pitch = pitch()](int y, int x) { return cells[y * pitch + x].value; },
          [&](int y, int x, Pixel value) { result[y * 6 + x][t].value = value; });
    }
  }

 private:
  int height_, width_;
  std::vector<Cell> cells_;
};

}  // namespace

// Mirrored by _Call in layer.py.
struct Call {
  int patches, height, width, outputs;
  const float *input, *bias, *slope;
  const float* weights;  // forward: [36][16][16]; backward: [36][outputs][16]
  float* output;         // backward: its gradient, read only
  float *input_gradient, *bias_gradient, *slope_gradient, *weights_gradient;
};

namespace {

template <int Outputs>
void run_forward(const Call call) {
  const Activation activate{load(call.bias), load(call.slope)};
  const long area = call.height * call.width;
  Patch patch(call.height, call.width);
  Block tiles, products;
  for (int n = 0; n < call.patches; ++n) {
    const float* input = call.input + n * area * channels;
    patch.each_pixel([=](int at, Pixel& pixel) { pixel = activate(load(input + at)); });
    for (int first = 0; first < patch.tiles(); first += block) {
      patch.transform(first, tiles);
      const long ahead = (n + 1) * area + first * 16;
      multiply<channels>(tiles, call.weights, products,
                         {call.input + ahead * channels, call.output + ahead * Outputs});
      for (int t = 0; t < block; ++t) {
        float* output = call.output + (n * area + patch.origin(first + t)) * Outputs;
        transform_tile<6, 4, from_points>(
            [&](int y, int x) { return products[y * 6 + x][t].value; },
            [&](int y, int x, Pixel value) {
              store<Outputs>(output + (y * call.width + x) * Outputs, value);
            });
      }
    }
  }
}

template <int Outputs>
void run_backward(const Call call) {
  const Activation activate{load(call.bias), load(call.slope)};
  const long area = call.height * call.width;
  Patch patch(call.height, call.width), patch_gradient(call.height, call.width);
  Block tiles, gradients;
  Pixel bias_gradient{}, slope_gradient{};
  for (int n = 0; n < call.patches; ++n) {
    const float* input = call.input + n * area * channels;
    patch.each_pixel([=](int at, Pixel& pixel) { pixel = activate(load(input + at)); });
    patch_gradient.clear();
    for (int first = 0; first < patch.tiles(); first += block) {
      patch.transform(first, tiles);
      for (int t = 0; t < block; ++t) {
        const float* output = call.output + (n * area + patch.origin(first + t)) * Outputs;
        transform_tile<4, 6, from_points_transposed>(
            [&](int y, int x) { return load<Outputs>(output + (y * call.width + x) * Outputs); },
            [&](int y, int x, Pixel value) { gradients[y * 6 + x][t].value = value; });
      }
      add_outer_products<Outputs>(gradients, tiles, call.weights_gradient);
      const long ahead = (n + 1) * area + first * 16;
      multiply<Outputs>(gradients, call.weights, tiles,
                        {call.input + ahead * channels, call.output + ahead * Outputs});
      for (int t = 0; t < block; ++t) {
        transform_tile<6, 6, into_points_transposed>(
            [&](int y, int x) { return tiles[y * 6 + x][t].value; },
            [cells = patch_gradient.corner(first + t), pitch = patch.pitch()](
                int y, int x, Pixel value) { cells[y * pitch + x].value += value; });
      }
    }
    float* input_gradient = call.input_gradient + n * area * channels;
    patch_gradient.each_pixel([&](int at, Pixel gradient) {
      const Pixel z = load(input + at);
      store(input_gradient + at, gradient * activate.gain(z));
      bias_gradient += gradient * (activate.gain(z) - activate.gain(Pixel{}));
      slope_gradient += gradient * (activate.negative(z) - activate.negative(Pixel{}));
    });
  }
  store(call.bias_gradient, bias_gradient);
  store(call.slope_gradient, slope_gradient);
}

}  // namespace

extern "C" void layer_forward(const Call* call) {
  call->outputs == 4 ? run_forward<4>(*call) : run_forward<channels>(*call);
}

extern "C" void layer_backward(const Call* call) {
  call->outputs == 4 ? run_backward<4>(*call) : run_backward<channels>(*call);
}
