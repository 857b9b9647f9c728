#include "kernels/families/chain_recipe.h"
#include "kernels/network/tuning.h"
#include "kernels/onnx/loader.h"
#include "kernels/opencl/device.h"
#include "kernels/opencl/error.h"
#include "kernels/reference/reference.h"
#include "kernels/system/stamped_file.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace ebbscale::tests {
namespace {

using namespace kernels;

Graph shipped_model() { return load_onnx(EBBSCALE_SOURCE_DIR "/models/video.onnx"); }

TEST_CASE("a GPU is chosen first, and an imitation last") {
  const DeviceInfo imitation{.name = "llvmpipe", .emulated = true, .images = true};
  const DeviceInfo cpu{.name = "pthread", .platform = "PoCL"};
  const DeviceInfo gpu{.name = "Adreno", .gpu = true};
  CHECK(choose_device({imitation, cpu, gpu}).name == "Adreno");
  CHECK(choose_device({imitation, cpu}).name == "pthread");
  CHECK(choose_device({gpu, cpu}, "PoCL").name == "pthread");
  CHECK_THROWS_WITH(choose_device({gpu, cpu}, "Mali"), ContainsSubstring("Adreno, pthread"));
  CHECK_THROWS_WITH(choose_device({}), ContainsSubstring("no OpenCL device"));
  CHECK(make_family("auto", gpu)->name() == "gpu");
  CHECK(make_family("auto", cpu)->name() == "cpu");
}

TEST_CASE("errors name the call and the code") {
  CHECK_THROWS_WITH(check("clFlush", -5), "clFlush failed: CL_OUT_OF_RESOURCES");
  CHECK_THROWS_WITH(check("clFlush", -999), "clFlush failed: error -999");
}

TEST_CASE("a stamped file is read back only whole, and under its own stamp") {
  const ScratchFolder folder;
  const auto file = folder.path() / "new" / "table";
  const std::string content("two\nlines\0", 10);
  CHECK_FALSE(read_stamped(file, "driver 1"));
  write_stamped(file, "driver 1", content);
  CHECK(read_stamped(file, "driver 1") == content);
  CHECK_FALSE(read_stamped(file, "driver 2"));
  std::filesystem::resize_file(file, std::filesystem::file_size(file) - 1);
  CHECK_FALSE(read_stamped(file, "driver 1"));
}

TEST_CASE("the shipped models have a layer for each convolution") {
  const Graph clean = load_onnx(EBBSCALE_SOURCE_DIR "/models/clean.onnx");
  CHECK(clean.layers.size() == 17);
  CHECK(clean.layers_for(1).size() == 2);
  CHECK(clean.layers_for(5).size() == 12);

  const Graph video = shipped_model();
  CHECK_FALSE(video.uses_history(1));
  CHECK(video.layers_for(1).size() == 4);
  CHECK(video.layers_for(2).size() == 4);  // the stem, the neck, the gate and the blend
  CHECK(video.layers_for(5).size() == 13);
}

TEST_CASE("chains end where exits part, and hold each layer once") {
  const Graph video = shipped_model();
  const auto lengths = [&](const Family& family, int exit) {
    const std::vector<Chain> chains = family.chains(video);
    std::vector<int> layers;
    std::vector<std::size_t> each;
    for (const int index : chains_for(video, chains, exit)) {
      each.push_back(chains[index].layers().size());
      std::ranges::copy(chains[index].layers(), std::back_inserter(layers));
    }
    std::ranges::sort(layers);
    CHECK(layers == video.layers_for(exit));
    return each;
  };
  using Lengths = std::vector<std::size_t>;
  const auto cpu = make_cpu_family({}), gpu = make_gpu_family({});
  CHECK(lengths(*cpu, 1) == Lengths{4});
  CHECK(lengths(*cpu, 2) == Lengths{1, 3});
  CHECK(lengths(*cpu, 3) == Lengths{1, 6});
  CHECK(lengths(*gpu, 1) == Lengths{2, 2});
  CHECK(lengths(*gpu, 3) == Lengths{1, 1, 2, 3});
}

TEST_CASE("tuning keeps the fastest variant of each shape") {
  const Graph graph = shipped_model();
  const std::vector<Chain> chains = make_plain_family()->chains(graph);
  const Variants variants = fastest(graph, chains,
                                    {{.chain = 0, .variant = {0, 0}, .nanoseconds_per_pixel = 5},
                                     {.chain = 0, .variant = {2, 1}, .nanoseconds_per_pixel = 3},
                                     {.chain = 1, .variant = {1, 0}, .nanoseconds_per_pixel = 9}});
  CHECK(variants.at(shape_of(graph, chains[0])).tile == 2);
  CHECK(variants.at(shape_of(graph, chains[0])).work_group == 1);
  CHECK(variants.at(shape_of(graph, chains[1])).tile == 1);
}

TEST_CASE("chroma stays where its siting puts it") {
  // Sample i holds 8 times its own distance from the picture's edge, in luma pixels. After
  // doubling, each sample should hold 4 times its distance.
  const auto [siting, first_distance] =
      GENERATE(std::pair{Siting::first, 0.5}, std::pair{Siting::centre, 1.0},
               std::pair{Siting::second, 1.5});
  const FrameFormat format{2, 24, Layout::yuv420, 8, Siting::first, siting};
  Pixels source(format.bytes());
  for (int i = 0; i < 12; ++i) source[48 + i] = 8 * (2 * i + first_distance);
  const Pixels picture = reference_upscale(shipped_model(), 1, format, source);
  for (int j = 4; j < 20; ++j) CHECK(picture[192 + 2 * j] == 4 * (2 * j + first_distance));
}

}  // namespace
}  // namespace ebbscale::tests
