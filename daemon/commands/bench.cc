#include <spdlog/fmt/fmt.h>

#include <nlohmann/json.hpp>

#include "daemon/commands/commands.h"
#include "daemon/commands/kernel_label.h"
#include "daemon/rpc/stream_settings.h"
#include "kernels/median.h"
#include "kernels/self_check.h"

namespace ebbscale::daemon {
namespace {

using kernels::FramePass;

constexpr std::size_t fewest_frames = 5;

struct Series {
  std::string label;
  std::vector<double> times_ms;

  double median_ms() const { return kernels::median(times_ms); }
};

struct Timings {
  Series frame;
  std::vector<Series> kernels;
};

std::string label_of(const FramePass::Step& step, const kernels::Graph& graph) {
  if (step.kind == FramePass::Step::layer) return kernel_label(graph.layers[step.stop.layer]);
  return step.kind == FramePass::Step::chroma ? "chroma" : "import";
}

Timings time_frames(kernels::Lane lane, const Model& model, int exit, const BenchOptions& options) {
  const kernels::FrameFormat format{options.width, options.height, kernels::Layout::yuv420};
  const kernels::Pixels source = kernels::test_picture(format);
  kernels::Pixels picture(format.doubled().bytes());
  FramePass(lane, model.network, exit, format, source).finish(picture);  // takes the memory

  Timings timings;
  const auto end = Clock::now() + std::chrono::duration<double>(options.seconds);
  while (timings.frame.times_ms.size() < fewest_frames || Clock::now() < end) {
    const auto started = Clock::now();
    FramePass pass(lane, model.network, exit, format, source);
    pass.finish(picture);
    timings.frame.times_ms.push_back(Milliseconds(Clock::now() - started).count());
    timings.kernels.resize(pass.steps().size());
    auto series = timings.kernels.begin();
    for (const FramePass::Step& step : pass.steps()) {
      series->label = label_of(step, model.graph());
      series++->times_ms.push_back(Milliseconds(kernels::interval_of(step.event).length()).count());
    }
  }
  return timings;
}

}  // namespace

void bench(const Config& config, const BenchOptions& options) {
  require_frame_size(options.width, options.height);
  kernels::Runtime runtime(config.kernels);
  Config first_only = config;
  first_only.models.resize(1);
  const Model model = std::move(load_models(runtime, first_only).front());
  const int exit = options.exit == 0 ? model.graph().exit_count() : options.exit;
  require_exit(model.name, model.graph(), exit);

  const Timings timings = time_frames(runtime.make_lane(), model, exit, options);
  const double median_ms = timings.frame.median_ms();
  const int macs = model.graph().macs_per_pixel(exit);
  const double gflop_per_s = 2e-6 * macs * options.width * options.height / median_ms;
  if (options.json) {
    nlohmann::ordered_json result{{"median_ms", median_ms},
                                  {"macs_per_pixel", macs},
                                  {"gflop_per_s", gflop_per_s},
                                  {"exit", exit},
                                  {"frames", timings.frame.times_ms.size()},
                                  {"device", runtime.device().info().name},
                                  {"kernels", model.network.family().name()}};
    for (const Series& kernel : timings.kernels) {
      result["profile"].push_back({{"kernel", kernel.label}, {"median_ms", kernel.median_ms()}});
    }
    fmt::print("{}\n", result.dump());
    return;
  }
  for (const Series& kernel : timings.kernels) {
    fmt::print("{:<16}{:9.2f} ms\n", kernel.label, kernel.median_ms());
  }
  fmt::print("{:<16}{:9.2f} ms, upload and download included: {:.1f} frames/s at {}x{}\n",
             fmt::format("frame, exit {}", exit), median_ms, 1000 / median_ms, options.width,
             options.height);
  fmt::print("{} MACs a pixel; {:.0f} GFLOP/s, counted as direct convolution\n", macs, gflop_per_s);
}

}  // namespace ebbscale::daemon
