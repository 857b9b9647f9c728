#include "client/quality/picture.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "client/media/input/source.h"

namespace ebbscale::client {
namespace {

namespace fs = std::filesystem;

constexpr Metric picture_metric{.border = 2, .highest_psnr_db = 100};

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
  filter.push(clone(*video.first), chain);
  filter.flush();
  return luma;
}

}  // namespace

Example load_picture(const ExampleFiles& files) {
  const Luma whole = load_luma(files.original, 2);
  const int width = whole.width / 2;
  const int height = whole.height / 2;
  if (std::min(width, height) <= picture_metric.border) {
    throw std::runtime_error(fmt::format("'{}' is too small to score; it needs {} pixels each way",
                                         files.original.string(), 2 * picture_metric.border + 2));
  }
  const Luma original = crop(whole, 2 * width, 2 * height);
  const Luma halved =
      files.halved.empty() ? resize_bicubic(original, width, height) : load_luma(files.halved, 1);
  if (halved.width != width || halved.height != height) {
    throw std::runtime_error(fmt::format("'{}' is {}×{}, but half of its original is {}×{}",
                                         files.halved.string(), halved.width, halved.height, width,
                                         height));
  }
  const Luma bicubic = resize_bicubic(halved, original.width, original.height);
  return {.originals = {original},
          .halved = {halved.pixels},
          .metric = picture_metric,
          .baseline = picture_metric.compare(bicubic, original)};
}

}  // namespace ebbscale::client
