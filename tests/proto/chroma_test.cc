#include "proto/chroma.h"

#include "tests/kernels/samples.h"
#include "tests/support/catch.h"

namespace ebbscale::tests {
namespace {

using kernels::Pixels;
using proto::FrameFormat;
using proto::Layout;

TEST_CASE("chroma is the reference's, to the nearest code, and luma is left alone") {
  Random random(1);
  const kernels::Graph graph = varied_graph(random);
  int samples = 0, unequal = 0;
  for (const Layout layout :
       {Layout::grey, Layout::yuv420, Layout::yuv422, Layout::yuv444, Layout::nv12}) {
    for (const int bit_depth : {8, 10, 16}) {
      for (const int largest_width : {2, 9, 70}) {
        const FrameFormat format = random_format(random, layout, bit_depth, largest_width, 13);
        CAPTURE(format.width, format.height, layout, bit_depth);
        const Pixels frame = noise(random, format);
        Pixels picture(format.doubled().bytes(), 7);
        double_chroma(format, frame, picture);

        const std::size_t luma_bytes = format.doubled().plane(0).bytes();
        REQUIRE(Pixels(picture.data(), picture.data() + luma_bytes) == Pixels(luma_bytes, 7));
        const auto ours = kernels::unpack(format, picture);
        const auto expected = kernels::unpack(format, reference_upscale(graph, 1, format, frame));
        int worst = 0, stray_bits = 0;
        for (std::size_t i = format.doubled().luma_samples(); i < ours.size(); ++i, ++samples) {
          worst = std::max(worst, std::abs(ours[i] - expected[i]));
          stray_bits |= ours[i] % format.code_step();
          unequal += std::abs(ours[i] - expected[i]) > format.code_step() / 2;
        }
        CHECK(worst <= format.code_step());
        CHECK(stray_bits == 0);
      }
    }
  }
  CHECK(unequal < samples / 500);
}

TEST_CASE("chroma is refused for buffers of the wrong size") {
  const FrameFormat format{4, 4, Layout::yuv420};
  Pixels frame(format.bytes()), picture(format.doubled().bytes());
  CHECK_THROWS_AS(double_chroma(format, frame, frame), std::invalid_argument);
  CHECK_THROWS_AS(double_chroma(format, picture, picture), std::invalid_argument);
}

}  // namespace
}  // namespace ebbscale::tests
