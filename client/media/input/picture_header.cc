#include "client/media/input/picture_header.h"

namespace ebbscale::client {
namespace {

constexpr std::size_t subfile_kind_tag = 0xfe;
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

// A TIFF file, which EXIF data is too, is a chain of directories, one for each picture. Each is a
// count, that many 12-byte entries, and the place of the next.
class TiffDirectory {
 public:
  // The first, or the one whose place is given at `link`.
  explicit TiffDirectory(std::string_view tiff, std::size_t link = 4)
      : tiff_(tiff), start_(number(link, 4)) {}

  bool exists() const { return start_ != 0 && count() != 0; }
  TiffDirectory next() const { return TiffDirectory(tiff_, entry(count())); }

  // Zero if there is no such tag.
  int value(std::size_t tag) const {
    constexpr std::size_t long_type = 4;
    for (std::size_t i = 0; i < count(); ++i) {
      if (number(entry(i), 2) != tag) continue;
      return static_cast<int>(number(entry(i) + 8, number(entry(i) + 2, 2) == long_type ? 4 : 2));
    }
    return 0;
  }

 private:
  std::size_t number(std::size_t at, std::size_t size) const {
    return number_at(tiff_, at, size, /*low_first=*/tiff_.starts_with("II"));
  }
  std::size_t count() const { return number(start_, 2); }
  std::size_t entry(std::size_t i) const { return start_ + 2 + 12 * i; }

  std::string_view tiff_;
  std::size_t start_;
};

int exif_orientation(std::string_view exif) { return TiffDirectory(exif).value(orientation_tag); }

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
  const TiffDirectory first(file);
  return first.value(compression_tag) == jpeg && first.value(dng_version_tag) == 0;
}

}  // namespace

int unreported_orientation(const AVCodecParameters& track, const AVPacket& first) {
  constexpr std::size_t png_signature = 8;
  const std::string_view file = view(first.data, first.size);
  switch (track.codec_id) {
    case AV_CODEC_ID_TIFF:
      return exif_orientation(file);
    case AV_CODEC_ID_PNG:
      return exif_orientation(png_exif(file, png_signature));
    case AV_CODEC_ID_APNG:
      return exif_orientation(png_exif(view(track.extradata, track.extradata_size), 0));
    default:
      return 0;
  }
}

bool has_later_pages(AVCodecID codec, const AVPacket& first) {
  if (codec != AV_CODEC_ID_TIFF) return false;
  constexpr int thumbnail_or_mask = 1 | 4;
  constexpr int most_to_look_at = 16;  // a damaged chain may be a ring
  TiffDirectory directory = TiffDirectory(view(first.data, first.size)).next();
  for (int i = 0; i < most_to_look_at && directory.exists(); ++i, directory = directory.next()) {
    if (!(directory.value(subfile_kind_tag) & thumbnail_or_mask)) return true;
  }
  return false;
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
