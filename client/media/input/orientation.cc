#include "client/media/input/orientation.h"

#include <array>
#include <cstdlib>
#include <cstring>

#include "client/media/pixel_format.h"

namespace ebbscale::client {
namespace {

// Zero if the bytes are not all there.
std::size_t number_at(std::string_view bytes, std::size_t at, std::size_t size, bool low_first) {
  if (at + size > bytes.size()) return 0;
  std::size_t number = 0;
  for (std::size_t i = 0; i < size; ++i) {
    number = number << 8 | static_cast<unsigned char>(bytes[at + (low_first ? size - 1 - i : i)]);
  }
  return number;
}

// EXIF data is a TIFF file: a header, then a directory of 12-byte entries.
std::size_t exif_orientation(std::string_view tiff) {
  constexpr std::size_t orientation_tag = 0x112;
  const bool low_first = tiff.starts_with("II");
  const std::size_t directory = number_at(tiff, 4, 4, low_first);
  for (std::size_t i = 0; i < number_at(tiff, directory, 2, low_first); ++i) {
    const std::size_t entry = directory + 2 + 12 * i;
    if (number_at(tiff, entry, 2, low_first) == orientation_tag) {
      return number_at(tiff, entry + 8, 2, low_first);
    }
  }
  return 0;
}

// After the signature, each chunk is a length, a name, the data and a checksum.
std::string_view png_exif(std::string_view png) {
  for (std::size_t at = 8; at + 8 <= png.size(); at += 12 + number_at(png, at, 4, false)) {
    if (png.substr(at + 4, 4) == "eXIf") return png.substr(at + 8);
  }
  return {};
}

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
  // libav passes on the orientation of JPEG and WebP, but not that of PNG or TIFF.
  const std::string_view file(reinterpret_cast<const char*>(packet.data), packet.size);
  const AVCodecID codec = stream.codecpar->codec_id;
  if (codec == AV_CODEC_ID_PNG) return from_exif(exif_orientation(png_exif(file)));
  if (codec == AV_CODEC_ID_TIFF) return from_exif(exif_orientation(file));
  if (const auto* matrix = av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr)) {
    return from_display_matrix(matrix);
  }
  if (const std::string value = tag(frame.metadata, "Orientation"); !value.empty()) {
    return from_exif(std::strtoul(value.c_str(), nullptr, 10));
  }
  const AVFrameSideData* matrix = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX);
  return matrix ? from_display_matrix(matrix->data) : Orientation{};
}

}  // namespace ebbscale::client
