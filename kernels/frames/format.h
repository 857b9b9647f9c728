// The shape of a frame's pixels: planes one after another, rows unpadded.
#pragma once

#include <cstddef>

namespace ebbscale::kernels {

enum class Layout { grey, yuv420, yuv422, yuv444, nv12 };

// Where a subsampled chroma sample lies between its two luma samples, on one axis.
enum class Siting { first, centre, second };

struct FrameFormat {
  int width = 0;
  int height = 0;
  Layout layout = Layout::grey;
  int bit_depth = 8;
  Siting across = Siting::first;
  Siting down = Siting::centre;

  bool halves_columns() const { return layout == Layout::yuv422 || halves_rows(); }
  bool halves_rows() const { return layout == Layout::yuv420 || layout == Layout::nv12; }
  int chroma_width() const { return halves_columns() ? (width + 1) / 2 : width; }
  int chroma_height() const { return halves_rows() ? (height + 1) / 2 : height; }
  int luma_samples() const { return width * height; }
  int max_code() const { return (1 << bit_depth) - 1; }

  std::size_t bytes() const {
    const std::size_t chroma = layout == Layout::grey ? 0 : 2UL * chroma_width() * chroma_height();
    return (1UL * width * height + chroma) * (bit_depth > 8 ? 2 : 1);
  }

  FrameFormat doubled() const { return {2 * width, 2 * height, layout, bit_depth, across, down}; }
};

}  // namespace ebbscale::kernels
