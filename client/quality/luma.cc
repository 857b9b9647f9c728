#include "client/quality/luma.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace ebbscale::client {
namespace {

double cubic(double distance) {
  const double x = std::abs(distance);
  if (x <= 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
}

int mirrored(int index, int size) {
  const int wrapped = (index % (2 * size) + 2 * size) % (2 * size);
  return wrapped < size ? wrapped : 2 * size - 1 - wrapped;
}

// Resizes each row from `from` to `to` samples and transposes, so that twice does both directions.
std::vector<float> resize_rows(const std::vector<float>& samples, int from, int to) {
  const std::size_t rows = samples.size() / from;
  const double step = static_cast<double>(from) / to;
  const double stretch = std::max(step, 1.0);
  std::vector<float> result(rows * to);
  for (int x = 0; x < to; ++x) {
    const double centre = (x + 0.5) * step - 0.5;
    std::vector<std::pair<int, double>> taps;
    double total = 0;
    for (int i = static_cast<int>(std::ceil(centre - 2 * stretch)); i <= centre + 2 * stretch;
         ++i) {
      total += taps.emplace_back(mirrored(i, from), cubic((i - centre) / stretch)).second;
    }
    for (std::size_t row = 0; row < rows; ++row) {
      double sum = 0;
      for (const auto& [i, weight] : taps) sum += weight * samples[row * from + i];
      result[x * rows + row] = static_cast<float>(sum / total);
    }
  }
  return result;
}

}  // namespace

Luma crop(const Luma& picture, int width, int height) {
  Luma result{width, height};
  for (int y = 0; y < height; ++y) result.pixels.append(picture.pixels, y * picture.width, width);
  return result;
}

Luma resize_bicubic(const Luma& picture, int width, int height) {
  const auto* codes = reinterpret_cast<const unsigned char*>(picture.pixels.data());
  std::vector<float> samples(codes, codes + picture.pixels.size());
  samples = resize_rows(resize_rows(samples, picture.width, width), picture.height, height);
  Luma result{width, height};
  for (const float sample : samples) {
    result.pixels += static_cast<char>(std::clamp(std::lround(sample), 0L, 255L));
  }
  return result;
}

}  // namespace ebbscale::client
