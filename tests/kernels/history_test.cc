// The motion and warp kernels against the reference, and when a session keeps its history.

#include <cmath>

#include "tests/kernels/device_rig.h"
#include "tests/kernels/guard_bands.h"

namespace ebbscale::tests {
namespace {

using namespace kernels;

// Exit 1 shows the moved output as it is, and exit 2 the moved input.
Graph window_on_history() {
  std::vector<float> identity(16);
  for (int c = 0; c < 4; ++c) identity[5UL * c] = 1;
  return {.layers = {{.terms = {{moved_output, 4, 1, false, identity}},
                      .out_channels = 4,
                      .is_exit = true},
                     {.terms = {{moved_input, 1, 1, false, {1, 1, 1, 1}}},
                      .out_channels = 4,
                      .is_exit = true}},
          .exits = {{0}, {1}}};
}

struct HistoryRig : DeviceRig {
  Network network_of(const std::string& family, Graph graph, int vector_floats = 16) {
    DeviceInfo info = device.info();
    info.half_arithmetic = false;
    info.vector_floats = vector_floats;
    return {programs, make_family(family, info), std::move(graph)};
  }

  // Each frame against the reference, which is given the device's own last picture.
  void check_frames(const Network& network, const FrameFormat& format,
                    const std::vector<Pixels>& frames, int exit) {
    Lane exact(device);
    Session session(exact, network, format);
    std::optional<LastFrame> last;
    for (const Pixels& frame : frames) {
      CAPTURE(format.width, format.height, format.layout, format.bit_depth, exit,
              &frame - frames.data());
      const Pixels picture = session.upscale(exit, frame);
      CHECK(largest_difference(format, picture,
                               reference_upscale(network.graph(), exit, format, frame, last)) <= 1);
      last = {frame, picture};
      exit = exit % network.graph().exit_count() + 1;
    }
  }

  void check_family(const std::string& family, int vector_floats = 16) {
    const Network window = network_of(family, window_on_history(), vector_floats);
    std::vector<FrameFormat> formats{{1, 1}, random_format(random, Layout::yuv420, 10, 20, 12)};
    if (slow()) {
      formats.push_back({33, 9});
    } else {
      for (const int depth : {8, 8, 12, 16})
        formats.push_back(random_format(random, Layout::yuv422, depth, 150, 90));
      formats.push_back({129, 97, Layout::nv12});
    }
    for (const FrameFormat& format : formats) {
      const Scene scene(random, format);
      std::vector frames{scene.view(0, 0), scene.view(1.3F, -0.6F), scene.view(-3.1F, 2)};
      if (!slow()) {
        frames.insert(frames.end(), {scene.view(14.2F, -15.7F), scene.view(14.2F, -15.7F),
                                     noise(random, format)});
      }
      check_frames(window, format, frames, slow() ? 1 : 1 + static_cast<int>(random() % 2));
    }

    const Network network = network_of(family, graph_with_history(random), vector_floats);
    for (int round = 0; round < (slow() ? 1 : 4); ++round) {
      const FrameFormat format = random_format(random, Layout::grey, round % 2 ? 10 : 8,
                                               slow() ? 12 : 120, slow() ? 4 : 30);
      const Scene scene(random, format);
      check_frames(network, format, {scene.view(0, 0), scene.view(0.4F, 1), scene.view(2, 0.3F)},
                   1);
    }
    CHECK(damaged_guard_bands() == 0);
  }
};

TEST_CASE_METHOD(HistoryRig, "the plain kernels move pictures as the reference does", "[plain]") {
  check_family("plain");
}

TEST_CASE_METHOD(HistoryRig, "the cpu kernels move pictures as the reference does", "[cpu]") {
  check_family("cpu");
  if (!slow()) check_family("cpu", 8);
}

TEST_CASE_METHOD(HistoryRig, "the gpu kernels move pictures as the reference does", "[gpu]") {
  check_family("gpu");
}

TEST_CASE_METHOD(HistoryRig, "P010 gives the 10-bit picture, in each sample's high bits") {
  const std::string family = GENERATE("plain", "cpu", "gpu");
  const Network network = network_of(family, window_on_history());
  const FrameFormat p010{53, 38, Layout::nv12, 10}, grey{53, 38, Layout::grey, 10};
  const Scene scene(random, p010);
  const std::vector frames{scene.view(0, 0), scene.view(1.3F, -0.6F), scene.view(-3.1F, 2)};
  check_frames(network, p010, frames, 1);

  const auto low_luma = [](const FrameFormat& format, const Pixels& pixels) {
    const std::vector<int> samples = unpack(format, pixels);
    CHECK(std::ranges::all_of(samples, [](int sample) { return sample % 64 == 0; }));
    std::vector<float> codes(format.luma_samples());
    for (std::size_t i = 0; i < codes.size(); ++i) codes[i] = static_cast<float>(samples[i] >> 6);
    return pack({format.width, format.height, Layout::grey, 10}, codes);
  };
  Lane lane(device);
  Session high(lane, network, p010), low(lane, network, grey);
  for (const Pixels& frame : {frames[0], frames[1]}) {
    CHECK(largest_difference(grey.doubled(), low_luma(p010.doubled(), high.upscale(1, frame)),
                             low.upscale(1, low_luma(p010, frame))) <= 1);
  }
}

TEST_CASE("the reference finds a motion of up to 16 pixels, to a fraction of one") {
  Random random(1);
  const FrameFormat format{160, 128};
  const Scene scene(random, format);
  const auto [right, down] =
      GENERATE(std::pair{0.3F, -0.45F}, std::pair{-5.2F, 2.75F}, std::pair{15.6F, -14.1F});
  const Pixels frame = scene.view(right, down);
  const LastFrame last{scene.view(0, 0), Pixels(format.doubled().bytes())};
  const MovedPictures moved = moved_pictures(format, frame, last);
  double squares = 0;
  int with_history = 0, count = 0;
  for (int y = 32; y < 96; ++y) {
    for (int x = 32; x < 128; ++x, ++count) {
      squares += std::pow(255 * moved.input[y * 160 + x] - frame[y * 160 + x], 2);
      with_history += moved.output[4UL * (y * 160 + x)] == 0;
    }
  }
  CHECK(with_history == count);
  CHECK(std::sqrt(squares / count) < 0.7);  // rounding alone gives 0.4
}

struct StreamRig : HistoryRig {
  // The third of three frames, with `between` done to the session before it.
  Pixels third_frame(auto between) {
    Session session(lane, network, format);
    session.upscale(2, scene.view(0, 0));
    session.upscale(2, scene.view(1, 0.5F));
    between(session);
    return session.upscale(2, frame);
  }

  Network network = network_of("cpu", graph_with_history(random));
  FrameFormat format{70, 50, Layout::yuv420};
  Scene scene{random, format};
  Pixels frame = scene.view(2, 1);
  Lane lane{device};
  Pixels fresh = upscale(lane, network, 2, format, frame);
  Pixels remembering = third_frame([](Session&) {});
};

TEST_CASE_METHOD(StreamRig, "history counts, until a seek, a cut or a frame that is not finished") {
  CHECK((remembering != fresh));
  CHECK((third_frame([](Session& session) { session.forget(); }) == fresh));
  CHECK((third_frame([&](Session& session) {
           FramePass(session, 2, session.slot_with(frame)).enqueue(3);
         }) == fresh));
  const Scene elsewhere(random, format);
  CHECK(
      (third_frame([&](Session& session) { session.upscale(2, elsewhere.view(0, 0)); }) == fresh));
}

TEST_CASE_METHOD(StreamRig, "another stream's frames change nothing, even of the same scene") {
  CHECK((third_frame([&](Session&) {
           Session other(lane, network, format);
           for (const float right : {3.0F, 4.0F}) other.upscale(3, scene.view(right, 0));
         }) == remembering));
}

TEST_CASE_METHOD(StreamRig,
                 "a frame that leaves early gives the nearer exit's picture and history") {
  Session session(lane, network, format);
  const std::size_t shared = session.shared_launches(3, 2);
  CHECK(shared == 9);  // chroma, the pyramid, three searches, the warp and three layers
  Pixels picture(fresh.size());
  for (const Pixels& each : {scene.view(0, 0), scene.view(1, 0.5F), frame}) {
    const Slot& slot = session.slot_with(each);
    FramePass pass(session, 3, slot);
    pass.enqueue(shared);
    CHECK_THROWS(pass.leave_at(1));
    pass.leave_at(2);
    pass.finish();
    std::copy_n(slot.picture.get(), picture.size(), picture.begin());
  }
  CHECK((picture == remembering));
}

TEST_CASE_METHOD(HistoryRig, "launches made a few rows at a time give the same pixels") {
  const Network network = network_of(GENERATE("plain", "cpu", "gpu"), graph_with_history(random));
  const FrameFormat format{43, 203, Layout::yuv420};
  const Scene scene(random, format);
  Lane lane(device), other_lane(device);
  Session whole(lane, network, format), in_parts(other_lane, network, format);
  for (const int exit : {1, 2, 3}) {
    const Pixels frame = scene.view(0.3F * exit, 4.6F * exit);
    const Slot& slot = in_parts.slot_with(frame);
    FramePass pass(in_parts, exit, slot);
    CHECK(pass.upload(1000));
    while (pass.remaining() > 0) pass.enqueue_rows(exit * 3);
    CHECK(pass.events().size() > 3 * pass.launches().size());
    CHECK(pass.download(777));
    pass.finish();
    const Pixels picture(slot.picture.get(), slot.picture.get() + format.doubled().bytes());
    CHECK((picture == whole.upscale(exit, frame)));
  }
}

TEST_CASE_METHOD(HistoryRig, "history in strips gives the same pixels") {
  const Network network = network_of(GENERATE("plain", "cpu", "gpu"), graph_with_history(random));
  const FrameFormat format{43, 203, Layout::yuv420};
  const Scene scene(random, format);
  Lane roomy(device);
  Session whole(roomy, network, format);
  whole.upscale(1, scene.view(0, 0));
  Lane tight(device, roomy.arena.activation_bytes() / 3);
  Session in_strips(tight, network, format);
  in_strips.upscale(1, scene.view(0, 0));
  CHECK(in_strips.launches(2).size() > 2 * whole.launches(2).size());
  for (const int exit : {2, 3}) {
    const Pixels frame = scene.view(0.3F * exit, 4.6F * exit);
    CHECK((in_strips.upscale(exit, frame) == whole.upscale(exit, frame)));
  }
}

}  // namespace
}  // namespace ebbscale::tests
