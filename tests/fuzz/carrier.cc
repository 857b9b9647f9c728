// The input is a transport's number, and then a request's frame, as protobuf. It is refused with a
// message, or it lands in a slot and gets a reply; nothing is read or written out of bounds.
#include "daemon/rpc/carrier.h"

#include <span>

#include "tests/fuzz/target.h"

namespace ebbscale::tests {
namespace {

void fuzz(std::span<const std::uint8_t> bytes) {
  static daemon::SharedMemory shared_memory(daemon::Access({}, {}));
  v1::Frame frame;
  if (bytes.empty() || !frame.ParseFromArray(bytes.data() + 1, static_cast<int>(bytes.size() - 1)))
    return;
  const proto::FrameFormat format{5, 3, static_cast<proto::Layout>(bytes[0] / 4 % 5),
                                  bytes[0] < 128 ? 8 : 10};
  v1::UpscaleReply reply;
  daemon::Carrier carrier(format, static_cast<v1::Transport>(bytes[0] % 4), shared_memory,
                          *reply.mutable_opened());
  try {
    carrier.give(carrier.take(frame), reply);
  } catch (const std::invalid_argument&) {
    return;
  }
  require(reply.frame().pixels().size() <= format.doubled().bytes() + 1, "a reply fits");
}

}  // namespace
}  // namespace ebbscale::tests

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  ebbscale::tests::fuzz({data, data + size});
  return 0;
}
