#include "kernels/reference/test_picture.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace ebbscale::kernels {

Pixels test_picture(const FrameFormat& format, int time) {
  // From -1 to 1 and back, over a period.
  const auto wave = [](float phase) { return 4 * std::abs(phase - std::floor(phase) - 0.5F) - 1; };
  std::minstd_rand grain(time + 1);
  std::vector<float> codes(format.bytes() / (format.bit_depth > 8 ? 2 : 1));
  for (int i = 0; i < std::ssize(codes); ++i) {
    const int column = i % format.width, row = i / format.width;
    const float x = column + 2.3F * time, y = row - 1.4F * time;
    const float level = 0.47F + 0.2F * wave((3 * x - 2 * y) / 71) +
                        0.18F * std::clamp(5 * wave((x + 2 * y) / 22), -1.0F, 1.0F) +
                        0.0003F * static_cast<float>(grain() % 60);
    codes[i] = level * format.max_code();
  }
  return pack(format, codes);
}

}  // namespace ebbscale::kernels
