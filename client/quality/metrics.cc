#include "client/quality/metrics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

namespace ebbscale::client {
namespace {

constexpr double peak = 255;

double mean_square_error(const Luma& a, const Luma& b, int border) {
  std::int64_t squares = 0;
  for (int y = border; y < a.height - border; ++y) {
    for (int x = border; x < a.width - border; ++x) {
      const std::int64_t error = a.at(x, y) - b.at(x, y);
      squares += error * error;
    }
  }
  return static_cast<double>(squares) / (a.width - 2 * border) / (a.height - 2 * border);
}

// With s = a + b and d = a - b: s, d, s² and d². SSIM needs only their local means, and in this
// form floats are exact enough, because the large error in s's variance all but cancels.
using Moments = float __attribute__((vector_size(4 * sizeof(float))));
using Weights = std::array<float, ssim_window>;

Weights gaussian() {
  constexpr double sigma = 1.5;
  Weights weights{};
  float total = 0;
  for (int distance = -ssim_window / 2; float& weight : weights) {
    total += weight = static_cast<float>(std::exp(-distance * distance / (2 * sigma * sigma)));
    ++distance;
  }
  for (float& weight : weights) weight /= total;
  return weights;
}

// 2ab = (s² - d²) / 2 and a² + b² = (s² + d²) / 2, of means and of variances alike.
double window_ssim(const Moments& means) {
  constexpr double c1 = (0.01 * peak) * (0.01 * peak);
  constexpr double c2 = (0.03 * peak) * (0.03 * peak);
  const double s2 = double{means[0]} * means[0];
  const double d2 = double{means[1]} * means[1];
  const double s_variance = means[2] - s2;
  const double d_variance = means[3] - d2;
  return (s2 - d2 + 2 * c1) * (s_variance - d_variance + 2 * c2) /
         ((s2 + d2 + 2 * c1) * (s_variance + d_variance + 2 * c2));
}

double ssim(const Luma& a, const Luma& b, int border) {
  const int width = a.width - 2 * border;
  const int height = a.height - 2 * border;
  if (std::min(width, height) < ssim_window) return std::numeric_limits<double>::quiet_NaN();
  const int windows_across = width - ssim_window + 1;
  const Weights weights = gaussian();
  std::vector<Moments> row(width);
  // The latest rows, each blurred along its length; oldest first.
  std::vector blurred(ssim_window, std::vector<Moments>(windows_across));
  double sum = 0;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const int in_a = a.at(border + x, border + y);
      const int in_b = b.at(border + x, border + y);
      const auto s = static_cast<float>(in_a + in_b);
      const auto d = static_cast<float>(in_a - in_b);
      row[x] = Moments{s, d, s * s, d * d};
    }
    std::rotate(blurred.begin(), blurred.begin() + 1, blurred.end());
    for (int x = 0; x < windows_across; ++x) {
      Moments along{};
      for (int i = 0; i < ssim_window; ++i) along += weights[i] * row[x + i];
      blurred.back()[x] = along;
    }
    if (y + 1 < ssim_window) continue;
    for (int x = 0; x < windows_across; ++x) {
      Moments means{};
      for (int i = 0; i < ssim_window; ++i) means += weights[i] * blurred[i][x];
      sum += window_ssim(means);
    }
  }
  return sum / windows_across / (height - ssim_window + 1);
}

}  // namespace

Fidelity Metric::compare(const Luma& a, const Luma& b) const {
  const double error = mean_square_error(a, b, border);
  const double psnr_db = error == 0 ? highest_psnr_db : 10 * std::log10(peak * peak / error);
  return {std::min(psnr_db, highest_psnr_db), ssim(a, b, border)};
}

}  // namespace ebbscale::client
