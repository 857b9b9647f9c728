#include "kernels/reference/motion.h"

#include <algorithm>
#include <cmath>

#include "kernels/families/family.h"
#include "kernels/frames/motion_rules.h"

namespace ebbscale::kernels {
namespace {

using namespace motion;

// Luma, with its edges repeated for ever.
class Plane {
 public:
  Plane(const FrameFormat& format, std::span<const std::uint8_t> pixels)
      : format_(format), codes_(unpack(format, pixels)) {}

  int at(int x, int y) const {
    return codes_[std::clamp(y, 0, format_.height - 1) * format_.width +
                  std::clamp(x, 0, format_.width - 1)];
  }

  // A pixel of the pyramid: the mean of a square's top 8 bits.
  int coarse(int level, int x, int y) const {
    const int side = 1 << level, unit = format_.code_step() << (format_.bit_depth - 8);
    int sum = side * side / 2;
    for (int i = 0; i < side * side; ++i) {
      sum += std::min(at(x * side + i % side, y * side + i / side) / unit, 255);
    }
    return sum / (side * side);
  }

  // By Lagrange's polynomial through 6x6 samples, from 0 to 1.
  float between(double x, double y) const {
    const auto left = static_cast<int>(std::floor(x)), top = static_cast<int>(std::floor(y));
    const auto across = taps(x - left), down = taps(y - top);
    double sum = 0;
    for (int i = 0; i < 36; ++i)
      sum += across[i % 6] * down[i / 6] * at(left + i % 6 - 2, top + i / 6 - 2);
    return static_cast<float>(sum / format_.max_code());
  }

 private:
  static std::array<double, 6> taps(double fraction) {
    std::array<double, 6> weights{1, 1, 1, 1, 1, 1};
    for (int node = 0; node < 6; ++node) {
      for (int other = 0; other < 6; ++other) {
        if (other != node) weights[node] *= (fraction + 2 - other) / (node - other);
      }
    }
    return weights;
  }

  FrameFormat format_;
  std::vector<int> codes_;
};

struct Vector {
  int x = 0, y = 0;
};

struct Block {
  double x = 0, y = 0;  // to its place in the last frame
  bool matched = false;
};

class Search {
 public:
  Search(const FrameFormat& format, const Plane& now, const Plane& last)
      : format_(format), now_(now), last_(last) {}

  // Row by row.
  std::vector<Block> blocks() const {
    std::vector<Vector> vectors;
    for (int level = levels - 1; level >= 0; --level) {
      const std::vector<Vector> parents = std::move(vectors);
      vectors.clear();
      for (int i = 0; i < count(level).x * count(level).y; ++i)
        vectors.push_back(best(window_of(level, i), parents));
    }
    std::vector<Block> found;
    int votes = 0;
    for (int i = 0; i < std::ssize(vectors); ++i) {
      const Window own = window_of(0, i);
      const int apart = difference(own, last_, vectors[i]);
      const int detail = difference(own, now_, {1, 0}) + difference(own, now_, {0, 1});
      const bool lost = apart > detail + noise;
      if (lost || detail > noise) votes += 3 * apart > 2 * detail ? 1 : -1;
      found.push_back(refined(own, vectors[i]));
      found.back().matched = detail > 0 && !lost;
    }
    return votes > 0 ? std::vector<Block>(found.size()) : found;
  }

 private:
  struct Window {
    int level, column, row;

    int x(int pixel) const { return column * block - rim + pixel % window; }
    int y(int pixel) const { return row * block - rim + pixel / window; }
  };

  Vector count(int level) const {
    return {divide_up(format_.width, block << level), divide_up(format_.height, block << level)};
  }
  Window window_of(int level, int index) const {
    return {level, index % count(level).x, index / count(level).x};
  }

  int difference(Window own, const Plane& other, Vector vector) const {
    int sum = 0;
    for (int i = 0; i < window * window; ++i) {
      sum += std::abs(now_.coarse(own.level, own.x(i), own.y(i)) -
                      other.coarse(own.level, own.x(i) + vector.x, own.y(i) + vector.y));
    }
    return sum;
  }

  // The first wins a tie.
  Vector cheapest(Window own, const std::vector<Vector>& candidates) const {
    std::vector<int> costs;
    costs.reserve(candidates.size());
    for (const Vector v : candidates) {
      costs.push_back(difference(own, last_, v) + length_cost * (std::abs(v.x) + std::abs(v.y)));
    }
    return candidates[std::ranges::min_element(costs) - costs.begin()];
  }

  Vector best(Window own, const std::vector<Vector>& parents) const {
    Vector centre;
    if (!parents.empty()) {
      const Vector above = count(own.level + 1);
      const auto parent = [&](int right, int down) {
        const Vector v = parents[std::clamp(own.row / 2 + down, 0, above.y - 1) * above.x +
                                 std::clamp(own.column / 2 + right, 0, above.x - 1)];
        return Vector{2 * v.x, 2 * v.y};
      };
      centre = cheapest(
          own,
          {{}, parent(0, 0), parent(own.column % 2 * 2 - 1, 0), parent(0, own.row % 2 * 2 - 1)});
    }
    const int reach = parents.empty() ? top_reach : 1;
    std::vector<Vector> around;
    for (int y = -reach; y <= reach; ++y) {
      for (int x = -reach; x <= reach; ++x) around.push_back({centre.x + x, centre.y + y});
    }
    return cheapest(own, around);
  }

  // One Lucas-Kanade step. Smoothing by (1 4 1) makes its derivatives good to the fourth order.
  Block refined(Window own, Vector vector) const {
    double xx = 0, yy = 0, xy = 0, xt = 0, yt = 0;
    for (int pixel = 0; pixel < window * window; ++pixel) {
      double dx = 0, dy = 0, dt = 0;
      for (int tap = 0; tap < 9; ++tap) {
        const int i = tap % 3 - 1, j = tap / 3 - 1, x = own.x(pixel) + i, y = own.y(pixel) + j;
        const int a = now_.coarse(0, x, y), b = last_.coarse(0, x + vector.x, y + vector.y);
        const int across = i == 0 ? 4 : 1, down = j == 0 ? 4 : 1;
        dx += i * down * (a + b);
        dy += j * across * (a + b);
        dt += across * down * (a - b) * 2.0 / 3;
      }
      xx += dx * dx;
      yy += dy * dy;
      xy += dx * dy;
      xt += dx * dt;
      yt += dy * dt;
    }
    const double stiff = stiffness + (xx + yy) / 256;
    xx += stiff;
    yy += stiff;
    const auto fraction = [&](double numerator) {
      const double step = numerator / (xx * yy - xy * xy);
      return std::clamp(step, -1.0, 1.0) *
             std::clamp(std::abs(step) * snaps_per_pixel - 1, 0.0, 1.0);
    };
    return {vector.x + fraction(yy * xt - xy * yt), vector.y + fraction(xx * yt - xy * xt)};
  }

  FrameFormat format_;
  const Plane &now_, &last_;
};

}  // namespace

MovedPictures moved_pictures(const FrameFormat& format, std::span<const std::uint8_t> pixels,
                             const std::optional<LastFrame>& last) {
  const Plane now(format, pixels);
  std::optional<Plane> last_frame, last_picture;
  std::vector<Block> blocks;
  if (last) {
    last_picture.emplace(format.doubled(), last->picture);
    blocks = Search(format, now, last_frame.emplace(format, last->frame)).blocks();
  }
  MovedPictures moved;
  for (int y = 0; y < format.height; ++y) {
    for (int x = 0; x < format.width; ++x) {
      const Block own =
          last ? blocks[y / block * divide_up(format.width, block) + x / block] : Block{};
      moved.input.push_back(own.matched ? last_frame->between(x + own.x, y + own.y)
                                        : now.between(x, y));
      for (const auto& [i, j] : {std::pair{0, 0}, {1, 0}, {0, 1}, {1, 1}}) {
        moved.output.push_back(own.matched
                                   ? last_picture->between(2 * (x + own.x) + i, 2 * (y + own.y) + j)
                                   : now.between(x + 0.5 * i - 0.25, y + 0.5 * j - 0.25));
      }
    }
  }
  return moved;
}

}  // namespace ebbscale::kernels
