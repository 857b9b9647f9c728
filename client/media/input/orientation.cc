#include "client/media/input/orientation.h"

#include <array>
#include <cstdlib>
#include <cstring>

#include "client/media/input/picture_header.h"
#include "client/media/pixel_format.h"

namespace ebbscale::client {
namespace {

Orientation from_exif(std::size_t value) {
  return {.transpose = value >= 5 && value <= 8,
          .flip_x = value == 2 || value == 3 || value == 6 || value == 7,
          .flip_y = value == 3 || value == 4 || value == 7 || value == 8};
}

Orientation from_display_matrix(const std::uint8_t* data) {
  std::array<std::int32_t, 9> m{};
  std::memcpy(m.data(), data, sizeof m);
  // The point (x, y) is shown at (m0 x + m3 y, m1 x + m4 y).
  if (std::llabs(m[1]) > std::llabs(m[0])) return {true, m[3] < 0, m[1] < 0};
  return {false, m[0] < 0, m[4] < 0};
}

}  // namespace

std::string Orientation::chain() const {
  std::string steps = transpose ? "transpose=cclock_flip" : "";
  append(steps, flip_x ? "hflip" : "");
  append(steps, flip_y ? "vflip" : "");
  return steps;
}

Orientation find_orientation(const AVStream& stream, const AVPacket& packet, const AVFrame& frame) {
  if (const int value = unreported_orientation(*stream.codecpar, packet)) return from_exif(value);
  if (const auto* matrix = find_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX)) {
    return from_display_matrix(matrix->data);
  }
  if (const std::string value = tag(frame.metadata, "Orientation"); !value.empty()) {
    return from_exif(std::strtoul(value.c_str(), nullptr, 10));
  }
  const AVFrameSideData* matrix = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX);
  return matrix ? from_display_matrix(matrix->data) : Orientation{};
}

}  // namespace ebbscale::client
