#include "client/media/input/picture_header.h"

namespace ebbscale::client {
namespace {

constexpr std::size_t compression_tag = 0x103;
constexpr std::size_t orientation_tag = 0x112;
constexpr std::size_t dng_version_tag = 0xc612;

std::string_view view(const std::uint8_t* data, int size) {
  return {reinterpret_cast<const char*>(data), static_cast<std::size_t>(size)};
}

// Zero if the bytes are not all there.
std::size_t number_at(std::string_view bytes, std::size_t at, std::size_t size, bool low_first) {
  if (at + size > bytes.size()) return 0;
  std::size_t number = 0;
  for (std::size_t i = 0; i < size; ++i) {
    number = number << 8 | static_cast<unsigned char>(bytes[at + (low_first ? size - 1 - i : i)]);
  }
  return number;
}

// A TIFF file, which EXIF data is too, has a header and then a directory of 12-byte entries.
// Zero if there is no such tag.
int tiff_value(std::string_view tiff, std::size_t tag) {
  const bool low_first = tiff.starts_with("II");
  const std::size_t directory = number_at(tiff, 4, 4, low_first);
  for (std::size_t i = 0; i < number_at(tiff, directory, 2, low_first); ++i) {
    const std::size_t entry = directory + 2 + 12 * i;
    if (number_at(tiff, entry, 2, low_first) == tag) {
      return static_cast<int>(number_at(tiff, entry + 8, 2, low_first));
    }
  }
  return 0;
}

// From `first` on, each chunk is a length, a name, the data and a checksum.
std::string_view png_exif(std::string_view png, std::size_t first) {
  for (std::size_t at = first; at + 8 <= png.size(); at += 12 + number_at(png, at, 4, false)) {
    if (png.substr(at + 4, 4) == "eXIf") return png.substr(at + 8);
  }
  return {};
}

bool animated_webp(std::string_view file) {
  constexpr int animation_flag = 2;
  return file.size() > 20 && file.substr(8, 8) == "WEBPVP8X" && (file[20] & animation_flag);
}

// libav gives black for these, and no error.
bool jpeg_in_tiff(std::string_view file) {
  constexpr int jpeg = 7;
  return tiff_value(file, compression_tag) == jpeg && tiff_value(file, dng_version_tag) == 0;
}

}  // namespace

int unreported_orientation(const AVCodecParameters& track, const AVPacket& first) {
  constexpr std::size_t png_signature = 8;
  const std::string_view file = view(first.data, first.size);
  switch (track.codec_id) {
    case AV_CODEC_ID_TIFF:
      return tiff_value(file, orientation_tag);
    case AV_CODEC_ID_PNG:
      return tiff_value(png_exif(file, png_signature), orientation_tag);
    case AV_CODEC_ID_APNG:
      return tiff_value(png_exif(view(track.extradata, track.extradata_size), 0), orientation_tag);
    default:
      return 0;
  }
}

std::string why_undecodable(AVCodecID codec, const AVPacket& first) {
  const std::string_view file = view(first.data, first.size);
  if (codec == AV_CODEC_ID_WEBP && animated_webp(file)) {
    return "is an animated WebP, which libav cannot decode; save it as GIF or APNG";
  }
  if (codec == AV_CODEC_ID_TIFF && jpeg_in_tiff(file)) {
    return "is a TIFF with JPEG compression, which libav cannot decode; save it as PNG";
  }
  return "";
}

}  // namespace ebbscale::client
