#include "kernels/self_check.h"

#include <cmath>
#include <random>

namespace ebbscale::kernels {
namespace {

// Rounding every layer's values to half can add up to more than float's one code.
constexpr int half_tolerance = 3;

}  // namespace

Pixels test_picture(const FrameFormat& format) {
  std::minstd_rand grain;
  Pixels pixels;
  for (int i = 0; pixels.size() < format.bytes(); ++i) {
    const int x = i % format.width, y = i / format.width;
    const double level = 0.3 + 0.2 * std::sin(0.3 * x + 0.2 * y) + 0.35 * ((x + 2 * y) / 11 % 2) +
                         0.001 * static_cast<int>(grain() % 60);
    const auto code = static_cast<int>(level * format.max_code());
    pixels.push_back(code & 0xff);
    if (format.bit_depth > 8) pixels.push_back(code >> 8);
  }
  return pixels;
}

std::vector<CheckResult> check_network(Lane& lane, const Network& network) {
  std::vector<CheckResult> results;
  for (const FrameFormat& format :
       {FrameFormat{37, 9, Layout::yuv420, 8}, FrameFormat{19, 6, Layout::yuv444, 10}}) {
    const Pixels source = test_picture(format);
    Pixels picture(format.doubled().bytes());
    for (int exit = 1; exit <= network.graph().exit_count(); ++exit) {
      FramePass(lane, network, exit, format, source).finish(picture);
      const Pixels expected = reference_upscale(network.graph(), exit, format, source);
      const bool half = (network.graph().half_storage && format.bit_depth == 8) ||
                        network.slots(format, 1).front().kind == Storage::half_image;
      results.push_back(
          {exit, format, largest_difference(format, picture, expected), half ? half_tolerance : 1});
    }
  }
  return results;
}

}  // namespace ebbscale::kernels
