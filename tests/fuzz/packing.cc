// The input is a width, a height and a depth in a byte each, and then packed luma. That is refused,
// or it gives a plane. Both that plane and the input's own bytes survive packing.
#include "proto/packing.h"

#include "tests/fuzz/target.h"

namespace ebbscale::tests {
namespace {

using Luma = std::vector<std::uint8_t>;

void check_round_trip(const proto::FrameFormat& format, const Luma& luma) {
  std::string packed;
  pack_luma(format, luma, packed);
  require(packed.size() <= luma.size() + 1, "a plane grows by a byte at most");
  Luma again(luma.size());
  unpack_luma(format, packed, again);
  require(again == luma, "a plane comes back exactly");
}

void fuzz(std::span<const std::uint8_t> bytes) {
  if (bytes.size() < 3) return;
  const proto::FrameFormat format{1 + bytes[0], 1 + bytes[1] % 8, proto::Layout::grey,
                                  bytes[2] % 2 ? 16 : 8};
  bytes = bytes.subspan(3);
  Luma luma(bytes.begin(), bytes.end());
  luma.resize(format.bytes());
  check_round_trip(format, luma);
  try {
    unpack_luma(format, {reinterpret_cast<const char*>(bytes.data()), bytes.size()}, luma);
  } catch (const std::invalid_argument&) {
    return;
  }
  check_round_trip(format, luma);
}

}  // namespace
}  // namespace ebbscale::tests

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  ebbscale::tests::fuzz({data, data + size});
  return 0;
}
