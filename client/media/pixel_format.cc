#include "client/media/pixel_format.h"

#include <fmt/format.h>

namespace ebbscale::client {
namespace {

// The scale filter's options for its "in" or its "out" side.
std::string scale_options(const char* side, const PixelFormat& format, const PixelFormat& other) {
  if (format.rgb()) return "";
  // Grey is the same in every matrix, and between two that differ swscale goes by way of RGB.
  const AVColorSpace matrix = format.grey() || other.grey() ? AVCOL_SPC_BT470BG : format.matrix;
  std::string options =
      fmt::format(":{0}_range={1}:{0}_color_matrix={2}", side,
                  format.range == AVCOL_RANGE_JPEG ? "full" : "limited", matrix_name(matrix));
  if (const auto position = chroma_position(format.siting)) {
    const auto [x, y] = *position;
    // libav gives the position between two luma samples; a chroma sample may cover one, or four.
    options += fmt::format(":{0}_h_chr_pos={1}:{0}_v_chr_pos={2}", side,
                           x * ((1 << format.details().log2_chroma_w) - 1),
                           y * ((1 << format.details().log2_chroma_h) - 1));
  }
  return options;
}

}  // namespace

bool PixelFormat::rgb() const {
  return (details().flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0 ||
         layout == AV_PIX_FMT_XYZ12;
}

PixelFormat PixelFormat::without_alpha() const {
  const AVPixelFormat opaque =
      planar_layout(grey() ? 1 : 3, depth(), details().log2_chroma_w, details().log2_chroma_h);
  return {opaque, range, matrix, siting};
}

PixelFormat PixelFormat::without_subsampling() const {
  return {planar_layout(details().nb_components, depth()), range, matrix, siting};
}

void PixelFormat::label(AVFrame& frame) const {
  frame.color_range = range;
  frame.colorspace = matrix;
  frame.chroma_location = siting;
}

AVPixelFormat planar_layout(int planes, int depth, int chroma_shift_x, int chroma_shift_y) {
  const char* sampling = chroma_shift_y ? "420" : chroma_shift_x ? "422" : "444";
  const std::string family =
      planes == 1 ? "gray" : fmt::format("yuv{}{}p", planes == 4 ? "a" : "", sampling);
  if (depth <= 8) return av_get_pix_fmt(family.c_str());
  for (; depth < 16; ++depth) {
    const AVPixelFormat layout = av_get_pix_fmt(fmt::format("{}{}le", family, depth).c_str());
    if (layout != AV_PIX_FMT_NONE) return layout;
  }
  return av_get_pix_fmt((family + "16le").c_str());
}

AVColorSpace assumed_matrix(int width, int height) {
  if (width >= 1280 || height > 576) return AVCOL_SPC_BT709;
  return height == 576 ? AVCOL_SPC_BT470BG : AVCOL_SPC_SMPTE170M;
}

std::string_view matrix_name(AVColorSpace matrix) {
  switch (matrix) {
    case AVCOL_SPC_BT470BG:
    case AVCOL_SPC_SMPTE170M:
      return "bt601";
    case AVCOL_SPC_BT2020_NCL:
    case AVCOL_SPC_BT2020_CL:
      return "bt2020";
    case AVCOL_SPC_SMPTE240M:
      return "smpte240m";
    case AVCOL_SPC_FCC:
      return "fcc";
    default:
      return "bt709";
  }
}

std::string conversion(const PixelFormat& from, const PixelFormat& to, int width, int height) {
  if (from == to && width == 0) return "";
  // swscale takes a palette to YUV at 8 bits and by BT.601, whatever it is told.
  std::string chain = from.layout == AV_PIX_FMT_PAL8 ? "format=rgba" : "";
  // It widens alpha by 257 but narrows it by 256, which would turn 128 into 129.
  if (from.layout == AV_PIX_FMT_YUVA444P16LE && to.alpha() && to.depth() == 8) {
    chain = "lutyuv=y=val:u=val:v=val:a=val*256/257";
  }
  append(chain,
         fmt::format(
             "scale={}:{}:flags=bicubic+accurate_rnd+full_chroma_int+full_chroma_inp{}{},format={}",
             width, height, scale_options("in", from, to), scale_options("out", to, from),
             to.details().name));
  return chain;
}

void append(std::string& chain, const std::string& step) {
  chain += chain.empty() || step.empty() ? step : ',' + step;
}

}  // namespace ebbscale::client
