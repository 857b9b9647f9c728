// The shape of a frame's pixels: planes one after another, rows unpadded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace ebbscale::proto {

// NV12 has U and V in turns in one plane. Above 8 bits it is P010 or P016, whose codes lie in a
// sample's high bits. Every other layout has them in the low bits.
enum class Layout { grey, yuv420, yuv422, yuv444, nv12 };

// Where a subsampled chroma sample lies between its two luma samples, on one axis.
enum class Siting { first, centre, second };

struct Plane {
  std::size_t offset, row_bytes;
  int rows;

  std::size_t bytes() const { return row_bytes * rows; }
  // Fills this plane of `frame` from rows that lie `stride` bytes apart.
  void copy_into(std::uint8_t* frame, const std::uint8_t* from, std::ptrdiff_t stride) const {
    for (int y = 0; y < rows; ++y) {
      std::memcpy(frame + offset + y * row_bytes, from + y * stride, row_bytes);
    }
  }
};

struct FrameFormat {
  int width = 0;
  int height = 0;
  Layout layout = Layout::grey;
  int bit_depth = 8;
  Siting across = Siting::first;
  Siting down = Siting::centre;
  bool high_bits = layout == Layout::nv12;

  bool operator==(const FrameFormat&) const = default;

  bool halves_columns() const { return layout == Layout::yuv422 || halves_rows(); }
  bool halves_rows() const { return layout == Layout::yuv420 || layout == Layout::nv12; }
  int chroma_width() const { return halves_columns() ? (width + 1) / 2 : width; }
  int chroma_height() const { return halves_rows() ? (height + 1) / 2 : height; }
  int luma_samples() const { return width * height; }
  std::size_t sample_bytes() const { return bit_depth > 8 ? 2 : 1; }
  // The difference between neighbouring codes, as samples hold them: 64 in P010.
  int code_step() const { return high_bits && bit_depth > 8 ? 65536 >> bit_depth : 1; }
  int max_code() const { return ((1 << bit_depth) - 1) * code_step(); }

  int plane_count() const { return layout == Layout::grey ? 1 : (layout == Layout::nv12 ? 2 : 3); }
  Plane plane(int index) const {
    const Plane luma{0, width * sample_bytes(), height};
    if (index == 0) return luma;
    const std::size_t row_bytes = chroma_width() * sample_bytes() * (4 - plane_count());
    return {luma.bytes() + (index - 1) * row_bytes * chroma_height(), row_bytes, chroma_height()};
  }
  std::size_t bytes() const {
    const Plane last = plane(plane_count() - 1);
    return last.offset + last.bytes();
  }

  FrameFormat doubled() const {
    return {2 * width, 2 * height, layout, bit_depth, across, down, high_bits};
  }
  FrameFormat luma_only() const {
    return {width, height, Layout::grey, bit_depth, across, down, high_bits};
  }
};

}  // namespace ebbscale::proto
