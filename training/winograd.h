// The pieces of a Winograd F(4x4, 3x3) convolution of 16 channels, and of its gradients.
#pragma once

#include <array>
#include <cstring>

namespace ebbscale::training {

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

inline Pixel load(const float* from) {
  Pixel pixel;
  std::memcpy(&pixel, from, sizeof pixel);
  return pixel;
}

inline void add_to(float* sums, Pixel pixel) {
  pixel += load(sums);
  std::memcpy(sums, &pixel, sizeof pixel);
}

// result = tiles x weights at each point, or += if `Add`. The weights are
// [points][Depth][channels].
template <int Depth, bool Add = false>
void multiply(const Block& tiles, const float* weights, Block& result) {
  for (int point = 0; point < points; ++point) {
    std::array<Cell, block> sums;
#pragma GCC unroll 16
    for (int t = 0; t < block; ++t) sums[t] = Add ? result[point][t] : Cell{};
#pragma GCC unroll 16
    for (int k = 0; k < Depth; ++k) {
      const Pixel row = load(weights + (point * Depth + k) * channels);
#pragma GCC unroll 16
      for (int t = 0; t < block; ++t) sums[t].value += tiles[point][t].value[k] * row;
    }
#pragma GCC unroll 16
    for (int t = 0; t < block; ++t) result[point][t] = sums[t];
  }
}

// sums += gradients' x tiles at each point, where sums is [points][Outputs][channels].
template <int Outputs>
void add_outer_products(const Block& gradients, const Block& tiles, float* sums) {
  for (int point = 0; point < points; ++point) {
    std::array<Cell, Outputs> rows{};
#pragma GCC unroll 16
    for (int t = 0; t < block; ++t) {
      const Pixel tile = tiles[point][t].value;
#pragma GCC unroll 16
      for (int k = 0; k < Outputs; ++k) rows[k].value += gradients[point][t].value[k] * tile;
    }
#pragma GCC unroll 16
    for (int k = 0; k < Outputs; ++k)
      add_to(sums + (point * Outputs + k) * channels, rows[k].value);
  }
}

}  // namespace ebbscale::training
