// The input is a stream's settings, as protobuf. They are refused with a message, or they are
// within the limits; and then a small frame, of any bytes, comes out as the reference has it.
#include "daemon/rpc/stream_settings.h"
#include "kernels/reference/reference.h"
#include "proto/ebbscale.pb.h"
#include "proto/limits.h"
#include "tests/fuzz/target.h"

namespace ebbscale::tests {
namespace {

constexpr int most_pixels_run = 100;

daemon::Config one_model() {
  return {.models = {{"m", EBBSCALE_SOURCE_DIR "/models/video.onnx"}},
          .kernels = {.state_dir = scratch().path()}};
}

void fuzz(std::span<const std::uint8_t> bytes) {
  static kernels::Runtime runtime(one_model().kernels);
  static const std::vector<daemon::Model> models = load_models(runtime, one_model());
  static kernels::Lane lane = runtime.make_lane();

  v1::StreamSettings settings;
  if (!settings.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return;
  daemon::StreamSpec spec;
  try {
    spec = read_settings(settings, models);
  } catch (const std::invalid_argument&) {
    return;
  }
  const kernels::FrameFormat& format = spec.format;
  require(format.bytes() > 0 && format.bytes() < proto::max_request_bytes, "a frame fits");
  require(format.doubled().bytes() < proto::max_reply_bytes, "a reply fits");
  require(spec.job.deadline().value_or(governor::Seconds(1)).count() > 0, "a deadline is ahead");
  const int exit = spec.job.pinned_exit.value_or(1);
  require(exit >= 1 && exit <= spec.job.deepest_exit(), "the exit exists");
  if (spec.job.pixels * exit > most_pixels_run) return;

  kernels::Session session(lane, spec.model->network, format);
  std::optional<kernels::LastFrame> last;
  for (const int shift : {0, 1}) {
    kernels::Pixels pixels(format.bytes());  // these may be above the depth's largest code
    for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = bytes[(i + shift) % bytes.size()];
    const kernels::Pixels picture = session.upscale(exit, pixels);
    const auto expected = reference_upscale(spec.model->graph(), exit, format, pixels, last);
    const int allowed = format.bit_depth > 8 ? 16 : 1;  // rounding, in samples of up to 16 bits
    require(kernels::largest_difference(format, picture, expected) <= allowed,
            "the picture is right");
    last = {pixels, picture};
  }
}

}  // namespace
}  // namespace ebbscale::tests

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  ebbscale::tests::fuzz({data, data + size});
  return 0;
}
