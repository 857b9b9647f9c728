// Each source row is widened once, into a ring of five lines of floats. Each row of the picture is
// then a weighted sum of four of those lines.
#include "proto/chroma.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "proto/chroma_filter.h"

namespace ebbscale::proto {
namespace {

constexpr int reach = 2;  // source samples on each side that an output depends on
constexpr int ring_lines = 2 * reach + 1;

using Weights = std::array<float, 4>;
struct Taps {
  Weights even_columns, odd_columns, even_rows, odd_rows;
};

float weigh(const Weights& weights, float a, float b, float c, float d) {
  return a * weights[0] + b * weights[1] + c * weights[2] + d * weights[3];
}

// `step` is the distance between samples of one colour: 2 where U and V alternate. `padded` has
// room for `reach` more columns on each side.
template <typename Sample, int step>
void widen(const std::uint8_t* source, int columns, Taps taps, float* padded, float* line) {
  float* row = padded + reach * step;
  for (int x = 0; x < columns * step; ++x) {
    Sample sample;
    std::memcpy(&sample, source + x * sizeof sample, sizeof sample);
    row[x] = sample;
  }
  for (int i = 0; i < reach * step; ++i) {
    padded[i] = row[i % step];
    row[columns * step + i] = row[(columns - 1) * step + i % step];
  }
  for (int x = 0; x < columns; ++x) {
    for (int colour = 0; colour < step; ++colour) {
      const float* at = row + x * step + colour;
      const float a = at[-2 * step], b = at[-step], c = at[0], d = at[step], e = at[2 * step];
      line[2 * x * step + colour] = weigh(taps.even_columns, a, b, c, d);
      line[(2 * x + 1) * step + colour] = weigh(taps.odd_columns, b, c, d, e);
    }
  }
}

template <typename Sample>
void blend(const FrameFormat& format, const float* const* lines, Weights weights,
           std::span<std::uint8_t> row) {
  const auto code_step = static_cast<Sample>(format.code_step());
  const auto largest = static_cast<float>((1 << format.bit_depth) - 1);
  for (float& weight : weights) weight /= code_step;
  const float *a = lines[0], *b = lines[1], *c = lines[2], *d = lines[3];
  for (std::size_t x = 0; x < row.size() / sizeof(Sample); ++x) {
    const float code = weigh(weights, a[x], b[x], c[x], d[x]) + 0.5F;
    auto sample = static_cast<Sample>(static_cast<int>(std::min(largest, std::max(0.0F, code))));
    if (sizeof sample > 1) sample *= code_step;
    std::memcpy(&row[x * sizeof sample], &sample, sizeof sample);
  }
}

template <typename Sample, int step>
void double_planes(const FrameFormat& format, std::span<const std::uint8_t> frame,
                   std::span<std::uint8_t> picture) {
  const auto taps = std::bit_cast<Taps>(chroma_taps(format));
  const int columns = format.chroma_width(), line_length = 2 * columns * step;
  std::vector<float> padded((columns + 2 * reach) * step), ring(ring_lines * line_length);
  const auto line_of = [&](int y) { return &ring[y % ring_lines * line_length]; };

  for (int index = 1; index < format.plane_count(); ++index) {
    const Plane from = format.plane(index), to = format.doubled().plane(index);
    int widened = 0;
    for (int y = 0; y < from.rows; ++y) {
      for (; widened < std::min(y + reach + 1, from.rows); ++widened) {
        widen<Sample, step>(&frame[from.offset + widened * from.row_bytes], columns, taps,
                            padded.data(), line_of(widened));
      }
      std::array<const float*, ring_lines> lines{};
      for (int i = 0; i < ring_lines; ++i) {
        lines[i] = line_of(std::clamp(y + i - reach, 0, from.rows - 1));
      }
      for (int odd = 0; odd < 2 && 2 * y + odd < to.rows; ++odd) {
        blend<Sample>(format, &lines[odd], odd ? taps.odd_rows : taps.even_rows,
                      picture.subspan(to.offset + (2 * y + odd) * to.row_bytes, to.row_bytes));
      }
    }
  }
}

template <typename Sample>
void double_samples(const FrameFormat& format, std::span<const std::uint8_t> frame,
                    std::span<std::uint8_t> picture) {
  if (format.layout == Layout::nv12) return double_planes<Sample, 2>(format, frame, picture);
  double_planes<Sample, 1>(format, frame, picture);
}

}  // namespace

void double_chroma(const FrameFormat& format, std::span<const std::uint8_t> frame,
                   std::span<std::uint8_t> picture) {
  if (frame.size() != format.bytes() || picture.size() != format.doubled().bytes()) {
    throw std::invalid_argument("cannot double chroma: a frame is not of its format's size");
  }
  if (format.sample_bytes() > 1) return double_samples<std::uint16_t>(format, frame, picture);
  double_samples<std::uint8_t>(format, frame, picture);
}

}  // namespace ebbscale::proto
