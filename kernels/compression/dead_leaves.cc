#include "kernels/compression/dead_leaves.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "proto/chroma_filter.h"

namespace ebbscale::kernels {
namespace {

using Picture = std::vector<float>;

constexpr int leaves = 1500;
constexpr float smallest_radius = 3;  // on the canvas, which is twice the large picture
// Networks gain far more on clean edges than on photographs. Grain brings the two into line.
constexpr float most_grain = 0.16F;

Picture paint(int side, std::mt19937& random) {
  std::uniform_real_distribution<float> uniform;
  std::normal_distribution<float> normal;
  Picture grain(1UL * side * side), canvas(grain.size(), 0.5F);
  for (float& value : grain) value = normal(random);
  for (int leaf = 0; leaf < leaves; ++leaf) {
    const float radius =
        std::min(smallest_radius / std::pow(1 - uniform(random), 0.7F), side / 3.F);
    const float centre_x = uniform(random) * side, centre_y = uniform(random) * side;
    const float level = 0.15F + 0.7F * uniform(random);
    const float slope_x = 0.05F * normal(random) / radius,
                slope_y = 0.05F * normal(random) / radius;
    const float roughness = most_grain * uniform(random);
    const auto from = [&](float centre) { return std::max(0, static_cast<int>(centre - radius)); };
    for (int y = from(centre_y); y < side && y <= centre_y + radius; ++y) {
      for (int x = from(centre_x); x < side && x <= centre_x + radius; ++x) {
        const float dx = x - centre_x, dy = y - centre_y;
        if (dx * dx + dy * dy > radius * radius) continue;
        canvas[y * side + x] =
            level + slope_x * dx + slope_y * dy + roughness * grain[y * side + x];
      }
    }
  }
  return canvas;
}

Picture halve(const Picture& picture, int side) {
  Picture half;
  for (int y = 0; y < side; y += 2) {
    for (int x = 0; x < side; x += 2) {
      float sum = 0;
      for (int j = -3; j <= 4; ++j) {
        for (int i = -3; i <= 4; ++i) {
          const int at = std::clamp(y + j, 0, side - 1) * side + std::clamp(x + i, 0, side - 1);
          sum += proto::cubic_weight((i - 0.5F) / 2) * proto::cubic_weight((j - 0.5F) / 2) *
                 picture[at] / 4;
        }
      }
      half.push_back(std::round(255 * std::clamp(sum, 0.F, 1.F)) / 255);
    }
  }
  return half;
}

}  // namespace

PicturePair dead_leaves(int side, unsigned seed, int right, int down) {
  std::mt19937 random(seed);
  Picture canvas = paint(4 * side, random);
  std::rotate(canvas.begin(), canvas.end() - (4L * side * down + right), canvas.end());
  Picture large = halve(canvas, 4 * side);
  return {halve(large, 2 * side), large};
}

}  // namespace ebbscale::kernels
