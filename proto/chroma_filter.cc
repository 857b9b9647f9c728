#include "proto/chroma_filter.h"

#include <cmath>

namespace ebbscale::proto {

float cubic_weight(float distance) {
  const float d = std::abs(distance);
  if (d < 1) return (1.5F * d - 2.5F) * d * d + 1;
  return d < 2 ? ((-0.5F * d + 2.5F) * d - 4) * d + 2 : 0;
}

float source_offset(bool subsampled, Siting siting) {
  if (!subsampled || siting == Siting::centre) return -0.25F;
  return siting == Siting::first ? -0.125F : -0.375F;
}

std::array<float, 16> chroma_taps(const FrameFormat& format) {
  const std::array offsets{source_offset(format.halves_columns(), format.across),
                           source_offset(format.halves_rows(), format.down)};
  std::array<float, 16> taps{};
  auto* tap = taps.begin();
  for (const float offset : offsets) {
    for (int i = -2; i <= 1; ++i) *tap++ = cubic_weight(offset - i);
    for (int i = -1; i <= 2; ++i) *tap++ = cubic_weight(offset + 0.5F - i);
  }
  return taps;
}

}  // namespace ebbscale::proto
