#include "client/quality/picture_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "client/media/input/source.h"

namespace ebbscale::client {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> pictures_in(const fs::path& folder) {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) {
    throw std::runtime_error(
        fmt::format("cannot read the folder '{}': {}", folder.string(), error.message()));
  }
  std::vector<fs::path> pictures;
  for (const fs::directory_entry& entry : entries) {
    const std::string name = entry.path().filename();
    if (entry.is_regular_file() && !name.starts_with('.') &&
        av_match_ext(name.c_str(), "png,jpg,jpeg,bmp,webp,tif,tiff,gif,pgm,ppm,pnm,qoi,tga,jxl")) {
      pictures.push_back(entry.path());
    }
  }
  if (pictures.empty()) {
    throw std::runtime_error(fmt::format(
        "'{}' has no pictures; give a folder of pictures, or one with HR and LRx2 in it",
        folder.string()));
  }
  std::ranges::sort(pictures);
  return pictures;
}

Luma load_luma(const fs::path& path, int size_divisor) {
  Source source(path, {.size_divisor = size_divisor});
  if (!source.damage().empty()) throw std::runtime_error(source.damage());
  const VideoInfo& video = source.video();
  const bool grey = video.stored.grey();
  PixelFormat plain = video.working;
  plain.layout = grey ? AV_PIX_FMT_GRAY8 : AV_PIX_FMT_RGB24;
  std::string chain = conversion(video.working, plain);
  append(chain, video.orientation.chain());

  Luma luma;
  Filter filter(video.time_base, [&](Frame frame) {
    luma = {frame->width, frame->height};
    for (int y = 0; y < luma.height; ++y) {
      const std::uint8_t* pixel = frame->data[0] + y * frame->linesize[0];
      for (int x = 0; x < luma.width; ++x, pixel += grey ? 1 : 3) {
        // MATLAB's rgb2ycbcr.
        luma.pixels += static_cast<char>(
            grey ? pixel[0]
                 : std::lround(16 +
                               (65.481 * pixel[0] + 128.553 * pixel[1] + 24.966 * pixel[2]) / 255));
      }
    }
  });
  filter.push(Frame(allocated(av_frame_clone(video.first.get()))), chain);
  filter.flush();
  return luma;
}

}  // namespace

std::vector<PictureFiles> list_pictures(const fs::path& folder) {
  std::error_code absent;
  const bool nested = fs::is_directory(folder / "HR", absent);
  const bool paired = nested && fs::is_directory(folder / "LRx2", absent);
  const std::vector<fs::path> halves =
      paired ? pictures_in(folder / "LRx2") : std::vector<fs::path>{};
  std::vector<PictureFiles> set;
  for (const fs::path& original : pictures_in(nested ? folder / "HR" : folder)) {
    set.push_back({original});
    if (!paired) continue;
    // DIV2K and its followers add "x2" to the name.
    const std::string stem = original.stem();
    auto half = std::ranges::find(halves, fs::path(stem), &fs::path::stem);
    if (half == halves.end())
      half = std::ranges::find(halves, fs::path(stem + "x2"), &fs::path::stem);
    if (half == halves.end()) {
      throw std::runtime_error(
          fmt::format("'{}' has no picture of the same name in LRx2", original.string()));
    }
    set.back().halved = *half;
  }
  return set;
}

PicturePair load_pair(const PictureFiles& files) {
  const Luma whole = load_luma(files.original, 2);
  const int width = whole.width / 2;
  const int height = whole.height / 2;
  if (std::min(width, height) <= psnr_border) {
    throw std::runtime_error(fmt::format("'{}' is too small to score; it needs {} pixels each way",
                                         files.original.string(), 2 * psnr_border + 2));
  }
  PicturePair pair{crop(whole, 2 * width, 2 * height)};
  pair.halved = files.halved.empty() ? resize_bicubic(pair.original, width, height)
                                     : load_luma(files.halved, 1);
  if (pair.halved.width != width || pair.halved.height != height) {
    throw std::runtime_error(fmt::format("'{}' is {}×{}, but half of its original is {}×{}",
                                         files.halved.string(), pair.halved.width,
                                         pair.halved.height, width, height));
  }
  return pair;
}

}  // namespace ebbscale::client
