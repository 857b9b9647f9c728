#include "client/quality/metrics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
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

// With s = a + b and d = a - b: rows of s, d, s² and d². SSIM needs only their local means, and in
// this form floats are exact enough, because the large error in s's variance all but cancels.
using Moments = std::array<std::vector<float>, 4>;
using Weights = std::array<float, ssim_window>;

constexpr int lanes = 4;
using Floats = float __attribute__((vector_size(lanes * sizeof(float))));

Floats floats_at(const float* first) {
  Floats values;
  std::memcpy(&values, first, sizeof values);
  return values;
}

// With room for a whole vector at each place.
Moments make_moments(int width) {
  const std::vector<float> row(width + lanes - 1);
  return {row, row, row, row};
}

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

// to[x] = the sum of weights[i] * row_for(i)[x]. The window's symmetry saves five products.
void blur(Weights weights, auto row_for, int width, float* to) {
  constexpr int middle = ssim_window / 2;
  std::array<const float*, ssim_window> rows{};
  for (int i = 0; i < ssim_window; ++i) rows[i] = row_for(i);
  for (int x = 0; x < width; x += lanes) {
    Floats sum = weights[middle] * floats_at(rows[middle] + x);
#pragma GCC unroll 5
    for (int i = 0; i < middle; ++i) {
      sum += weights[i] * (floats_at(rows[i] + x) + floats_at(rows[ssim_window - 1 - i] + x));
    }
    std::memcpy(to + x, &sum, sizeof sum);
  }
}

// 2ab = (s² - d²) / 2 and a² + b² = (s² + d²) / 2, of means and of variances alike.
double sum_of_ssims(const Moments& means, int windows) {
  constexpr float c1 = (0.01 * peak) * (0.01 * peak);
  constexpr float c2 = (0.03 * peak) * (0.03 * peak);
  double sum = 0;
  for (int x = 0; x < windows; x += lanes) {
    const Floats s = floats_at(&means[0][x]), d = floats_at(&means[1][x]);
    const Floats s2 = s * s, d2 = d * d;
    const Floats s_variance = floats_at(&means[2][x]) - s2;
    const Floats d_variance = floats_at(&means[3][x]) - d2;
    const Floats each = (s2 - d2 + 2 * c1) * (s_variance - d_variance + 2 * c2) /
                        ((s2 + d2 + 2 * c1) * (s_variance + d_variance + 2 * c2));
    for (int i = 0; i < std::min(lanes, windows - x); ++i) sum += each[i];
  }
  return sum;
}

double ssim(const Luma& a, const Luma& b, int border) {
  const int width = a.width - 2 * border;
  const int height = a.height - 2 * border;
  if (std::min(width, height) < ssim_window) return std::numeric_limits<double>::quiet_NaN();
  const int windows_across = width - ssim_window + 1;
  const Weights weights = gaussian();
  Moments row = make_moments(width), means = make_moments(windows_across);
  // The latest rows, each blurred along its length; oldest first.
  std::vector blurred(ssim_window, means);
  double sum = 0;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const int in_a = a.at(border + x, border + y);
      const int in_b = b.at(border + x, border + y);
      const float s = row[0][x] = static_cast<float>(in_a + in_b);
      const float d = row[1][x] = static_cast<float>(in_a - in_b);
      row[2][x] = s * s;
      row[3][x] = d * d;
    }
    std::rotate(blurred.begin(), blurred.begin() + 1, blurred.end());
    for (std::size_t m = 0; m < row.size(); ++m) {
      const auto along = [&](int i) { return &row[m][i]; };
      const auto down = [&](int i) { return blurred[i][m].data(); };
      blur(weights, along, windows_across, blurred.back()[m].data());
      blur(weights, down, windows_across, means[m].data());
    }
    if (y + 1 >= ssim_window) sum += sum_of_ssims(means, windows_across);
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
