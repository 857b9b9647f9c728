// How a frame's numbers stand for colours, and conversion from one such meaning to another.
#pragma once

#include <string>

#include "client/media/libav.h"

namespace ebbscale::client {

struct PixelFormat {
  AVPixelFormat layout = AV_PIX_FMT_NONE;
  AVColorRange range = AVCOL_RANGE_UNSPECIFIED;
  AVColorSpace matrix = AVCOL_SPC_UNSPECIFIED;
  AVChromaLocation siting = AVCHROMA_LOC_UNSPECIFIED;

  bool operator==(const PixelFormat&) const = default;

  const AVPixFmtDescriptor& details() const { return *av_pix_fmt_desc_get(layout); }
  int depth() const { return details().comp[0].depth; }
  bool rgb() const;
  bool grey() const { return !rgb() && details().nb_components <= 2; }
  bool alpha() const { return (details().flags & AV_PIX_FMT_FLAG_ALPHA) != 0; }
  bool subsampled() const { return details().log2_chroma_w != 0; }

  // The same colours in planes, each of which differs from this format's only as its name says.
  PixelFormat without_alpha() const;
  PixelFormat without_subsampling() const;

  void label(AVFrame& frame) const;
};

// Grey (1 plane), YUV (3) or YUV with alpha (4), low byte first, at `depth` or the next one up.
AVPixelFormat planar_layout(int planes, int depth, int chroma_shift_x = 0, int chroma_shift_y = 0);

// The matrix that players use for an untagged video of this size.
AVColorSpace assumed_matrix(int width, int height);

// "bt601", "bt709" and so on. Matrices that differ only in name have the same one.
std::string_view matrix_name(AVColorSpace matrix);

// A filter chain that converts `from` to `to`, at the size given or else the size that it has.
std::string conversion(const PixelFormat& from, const PixelFormat& to, int width = 0,
                       int height = 0);

// Adds `step` to the end of a filter chain; either may be empty.
void append(std::string& chain, const std::string& step);

}  // namespace ebbscale::client
