// Every kernel against the reference. CMakeLists.txt runs these on PoCL, Oclgrind and rusticl.

#include "kernels/families/chain_recipe.h"
#include "tests/kernels/device_rig.h"
#include "tests/kernels/guard_bands.h"

namespace ebbscale::tests {
namespace {

using namespace kernels;

struct Rig : DeviceRig {
  void check_random_shapes(const std::shared_ptr<const Family>& family, int variant = 0,
                           bool half_storage = false) {
    Graph graph = varied_graph(random);
    graph.half_storage = half_storage;
    Variants variants;
    const int work_group = variant % static_cast<int>(family->work_groups().size());
    for (const Chain& chain : family->chains(graph))
      variants[shape_of(graph, chain)] = {variant, work_group};
    const Network network(programs, family, graph, variants);

    std::vector<FrameFormat> formats{{1, 1, Layout::yuv420}};
    if (!slow()) formats.push_back({1100, 2, Layout::nv12});
    for (int round = 0; round < (slow() ? 1 : 3); ++round) {
      for (const auto& [layout, depth] : {std::pair{Layout::yuv420, 8},
                                          {Layout::nv12, 8},
                                          {Layout::yuv422, 10},
                                          {Layout::yuv444, 16},
                                          {Layout::grey, 8}}) {
        if ((variant > 0 || half_storage) && depth > 8) continue;
        formats.push_back(random_format(random, layout, depth, slow() ? 20 : 90, slow() ? 6 : 14));
      }
    }

    Lane shared(device);  // full of leftovers from other sizes
    int turn = 0;
    for (const FrameFormat& format : formats) {
      const Pixels source = noise(random, format);
      for (int count = 0; count < (slow() ? 1 : graph.exit_count()); ++count) {
        const int exit = 1 + turn++ % graph.exit_count();
        CAPTURE(format.width, format.height, format.layout, format.bit_depth, exit);
        Lane exact(device);
        const Pixels picture = upscale(exact, network, exit, format, source);
        CHECK(largest_difference(format, picture, reference_upscale(graph, exit, format, source)) <=
              1);
        if (!slow()) CHECK((upscale(shared, network, exit, format, source) == picture));
      }
    }
    CHECK(guarded_buffers() > 0);
    CHECK(damaged_guard_bands() == 0);
  }
};

TEST_CASE_METHOD(Rig, "the plain kernels match the reference", "[plain]") {
  check_random_shapes(make_plain_family());
}

TEST_CASE_METHOD(Rig, "the cpu kernels match the reference, for AVX2 and AVX-512", "[cpu]") {
  DeviceInfo processor = device.info();
  processor.vector_floats = GENERATE(8, 16);
  check_random_shapes(make_cpu_family(processor));
}

TEST_CASE_METHOD(Rig, "the cpu kernels match the reference with half storage", "[cpu]") {
  check_random_shapes(make_cpu_family(device.info()), 0, true);
}

TEST_CASE_METHOD(Rig, "the gpu kernels match the reference, in every variant", "[gpu]") {
  DeviceInfo in_float = device.info();
  in_float.half_arithmetic = false;
  const std::shared_ptr family = make_gpu_family(in_float);
  for (int variant = 0; variant < family->tile_count(); ++variant) {
    CAPTURE(variant);
    check_random_shapes(family, variant);
  }
}

TEST_CASE_METHOD(Rig, "a frame in strips has the same pixels, within the arena's budget") {
  const std::string name = GENERATE("plain", "cpu", "gpu");
  const Network network(programs, make_family(name, device.info()), varied_graph(random));
  const FrameFormat format{43, 203, Layout::yuv420};
  const Pixels source = noise(random, format);
  Lane roomy(device);
  const int exit = GENERATE(2, 3);
  const Pixels whole = upscale(roomy, network, exit, format, source);

  const std::size_t budget = roomy.arena.activation_bytes() / 3;
  Lane tight(device, budget);
  CHECK((upscale(tight, network, exit, format, source) == whole));
  CHECK(tight.arena.activation_bytes() <= budget);

  Lane cramped(device, budget / 2);
  CHECK(largest_difference(format, upscale(cramped, network, exit, format, source), whole) <= 1);

  Lane hopeless(device, 1000);
  CHECK_THROWS_WITH(upscale(hopeless, network, 2, format, source), ContainsSubstring("arena_mb"));
}

TEST_CASE_METHOD(Rig, "a chain gives the same pixels a few rows at a time") {
  const Graph graph = varied_graph(random);
  const FrameFormat format{600, 91};
  const Pixels source = noise(random, format);
  const std::string name = GENERATE("cpu", "gpu");
  const Network network(programs, make_family(name, device.info()), graph);
  Lane lane(device), other_lane(device);
  const Pixels whole = upscale(lane, network, 3, format, source);
  Session session(other_lane, network, format);
  CHECK(session.launches(3).size() == (name == "cpu" ? 1 : 2));
  const Slot& slot = session.slot_with(source);
  FramePass pass(session, 3, slot);
  for (int rows = 1; pass.remaining() > 0; rows += 11) pass.enqueue_rows(rows);
  pass.finish();
  CHECK(std::equal(whole.begin(), whole.end(), slot.picture.get()));
}

TEST_CASE_METHOD(Rig, "a pass runs only its exit's layers, a span at a time") {
  const Network network(programs, make_cpu_family(device.info()), varied_graph(random));
  const FrameFormat format{21, 10, Layout::yuv420};
  const Pixels source = noise(random, format);
  Lane lane(device);
  const Pixels at_once = upscale(lane, network, 1, format, source);
  upscale(lane, network, 3, format, source);

  Session session(lane, network, format);
  const Slot& slot = session.slot_with(source);
  FramePass pass(session, 1, slot);
  REQUIRE(pass.remaining() == 5);  // chroma and four layers
  pass.enqueue(4);
  pass.flush();
  CHECK(pass.events().size() == 4);
  pass.finish();
  CHECK(std::equal(at_once.begin(), at_once.end(), slot.picture.get()));
}

TEST_CASE_METHOD(Rig, "no buffer is made once each slot has had a frame, whatever the exits") {
  const Graph graph = GENERATE(false, true) ? graph_with_history(random) : varied_graph(random);
  const Network network(programs, make_cpu_family(device.info()), graph);
  const FrameFormat format{50, 30, Layout::yuv420};
  const Pixels source = noise(random, format);
  Lane lane(device);
  Session session(lane, network, format);
  for (int slot = 0; slot < 2; ++slot) session.upscale(1, source);
  const int buffers = guarded_buffers();
  for (const int exit : {1, 2, 3}) session.upscale(exit, source);
  CHECK(guarded_buffers() == buffers);
}

}  // namespace
}  // namespace ebbscale::tests
