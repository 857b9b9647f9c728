#include "proto/packing.h"

#include <atomic>
#include <thread>

#include "tests/support/catch.h"
#include "tests/support/dice.h"

namespace ebbscale::tests {
namespace {

using proto::FrameFormat;
using proto::Layout;
using Luma = std::vector<std::uint8_t>;

std::string packed(const FrameFormat& format, const Luma& luma) {
  std::string bytes = "left from the last frame";
  pack_luma(format, luma, bytes);
  return bytes;
}

Luma unpacked(const FrameFormat& format, std::string_view bytes) {
  const std::vector<char> exact(bytes.begin(), bytes.end());  // so that ASan sees an overrun
  Luma luma(format.plane(0).bytes(), 0x5a);
  unpack_luma(format, {exact.data(), exact.size()}, luma);
  return luma;
}

template <typename SampleAt>
Luma painted(const FrameFormat& format, SampleAt sample_at) {
  Luma luma;
  for (int i = 0; i < format.luma_samples(); ++i) {
    const int sample = sample_at(i % format.width, i / format.width);
    luma.push_back(sample);
    if (format.bit_depth > 8) luma.push_back(sample >> 8);
  }
  return luma;
}

// A slope with specks of every height, so that it packs, and with blocks of every mode.
Luma speckled(Dice& dice, const FrameFormat& format) {
  return painted(format, [&](int x, int y) {
    const int speck = dice.chance(0.04) ? dice.whole(0, 1 << dice.whole(0, 16)) : 0;
    return (x + 2 * y + speck) * format.code_step();
  });
}

TEST_CASE("planes of every size and depth come back exactly") {
  Dice dice(1);
  int coded = 0;
  for (int round = 0; round < 400; ++round) {
    const FrameFormat format{dice.one_of({1, 63, 64, 65, dice.whole(1, 200), dice.whole(1, 200)}),
                             dice.whole(1, 9), dice.one_of({Layout::grey, Layout::nv12}),
                             dice.one_of({8, 8, 10, 16})};
    const Luma luma = speckled(dice, format);
    const std::string bytes = packed(format, luma);
    CAPTURE(round);
    REQUIRE(unpacked(format, bytes) == luma);
    coded += bytes[0] != 0;
  }
  CHECK(coded > 300);
}

TEST_CASE("noise grows by one byte, even where it is above the depth's largest code") {
  Dice dice(2);
  const FrameFormat format{128, 32, GENERATE(Layout::grey, Layout::nv12), GENERATE(8, 10)};
  const Luma luma = painted(format, [&](int, int) { return dice.whole(0, 65535); });
  const std::string bytes = packed(format, luma);
  CHECK(bytes.size() == luma.size() + 1);
  CHECK(unpacked(format, bytes) == luma);
}

TEST_CASE("the bytes are those that the header describes") {
  // Zeros, but for 3 from (1, 0) to (4, 0). So z is 6 at (1, 0) and (5, 1), and 5 at (1, 1) and
  // (5, 0); the first two blocks have mode 3.
  const auto stripe = [](int x, int y) { return y == 0 && x >= 1 && x <= 4 ? 3 : 0; };
  const std::string blocks{0x20, 0x02, 0x22, 0x02, 0x20, 0x22};
  const FrameFormat narrow{8, 2}, p010{8, 2, Layout::nv12, 10};
  CHECK(packed(narrow, painted(narrow, stripe)) == std::string{1, 3, 3, 0, 0, 0, 0} + blocks);
  CHECK(packed(p010, painted(p010, [&](int x, int y) { return 64 * stripe(x, y); })) ==
        std::string{7, 3, 3, 0, 0, 0, 0, 0, 0} + blocks);
}

TEST_CASE("what is cut, lengthened or of an unknown method is refused") {
  Dice dice(3);
  const FrameFormat format{70, 5, Layout::grey, GENERATE(8, 10)};
  const Luma luma = speckled(dice, format);
  const std::string coded = packed(format, luma);
  REQUIRE(coded[0] == 1);
  for (const std::string& bytes : {coded, '\0' + std::string(luma.begin(), luma.end())}) {
    REQUIRE(unpacked(format, bytes) == luma);
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      REQUIRE_THROWS_AS(unpacked(format, bytes.substr(0, size)), std::invalid_argument);
    }
    CHECK_THROWS_AS(unpacked(format, bytes + '\0'), std::invalid_argument);
  }
  const char unknown = format.bit_depth == 8 ? 9 : 17;
  CHECK_THROWS_AS(unpacked(format, unknown + coded.substr(1)), std::invalid_argument);

  Luma too_short(luma.size() - 1);
  CHECK_THROWS_AS(packed(format, too_short), std::invalid_argument);
  CHECK_THROWS_AS(unpack_luma(format, coded, too_short), std::invalid_argument);
}

TEST_CASE("a plane that changes while it is packed still gives a valid frame") {
  const FrameFormat format{256, 64, Layout::grey, GENERATE(8, 16)};
  Luma luma(format.plane(0).bytes());
  std::atomic<bool> done = false;
  std::thread scribbler([&] {
    for (std::minstd_rand random; !done;) luma[random() % luma.size()] = random() % 50 ? 0 : 0xff;
  });
  for (int round = 0; round < 100; ++round) CHECK_NOTHROW(unpacked(format, packed(format, luma)));
  done = true;
  scribbler.join();
}

}  // namespace
}  // namespace ebbscale::tests
