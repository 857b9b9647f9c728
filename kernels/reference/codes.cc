#include "kernels/reference/codes.h"

#include <algorithm>
#include <cmath>

namespace ebbscale::kernels {

std::vector<int> unpack(const FrameFormat& format, std::span<const std::uint8_t> pixels) {
  if (format.bit_depth == 8) return {pixels.begin(), pixels.end()};
  std::vector<int> codes(pixels.size() / 2);
  for (std::size_t i = 0; i < codes.size(); ++i) codes[i] = pixels[2 * i] | pixels[2 * i + 1] << 8;
  return codes;
}

Pixels pack(const FrameFormat& format, const std::vector<float>& codes) {
  const int step = format.code_step();
  Pixels pixels;
  for (const float code : codes) {
    const long rounded = step * std::lround(std::clamp<float>(code, 0, format.max_code()) / step);
    pixels.push_back(rounded & 0xff);
    if (format.bit_depth > 8) pixels.push_back(rounded >> 8);
  }
  return pixels;
}

int largest_difference(const FrameFormat& format, std::span<const std::uint8_t> a,
                       std::span<const std::uint8_t> b) {
  const std::vector<int> left = unpack(format, a), right = unpack(format, b);
  int largest = 0;
  for (std::size_t i = 0; i < left.size(); ++i) {
    largest = std::max(largest, std::abs(left[i] - right.at(i)));
  }
  return (largest + format.code_step() - 1) / format.code_step();
}

}  // namespace ebbscale::kernels
