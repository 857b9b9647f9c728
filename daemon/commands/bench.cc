#include <spdlog/fmt/fmt.h>

#include <nlohmann/json.hpp>

#include "daemon/commands/commands.h"
#include "daemon/rpc/stream_settings.h"
#include "kernels/network/timing.h"
#include "proto/median.h"
#include "proto/settings.h"

namespace ebbscale::daemon {
namespace {

constexpr std::size_t fewest_frames = 5;

}  // namespace

void bench(const Config& config, const BenchOptions& options) {
  proto::require_frame_size(options.width, options.height);
  kernels::Runtime runtime(config.kernels);
  Config first_only = config;
  first_only.models.resize(1);
  const Model model = std::move(load_models(runtime, first_only).front());
  const int exit = options.exit == 0 ? model.graph().exit_count() : options.exit;
  require_exit(model.name, model.graph(), exit);

  kernels::Lane lane = runtime.make_lane();
  kernels::Session session(lane, model.network,
                           {options.width, options.height, kernels::Layout::yuv420});
  const kernels::FrameTimes times =
      time_frames(session, exit, fewest_frames, governor::Seconds(options.seconds));
  std::vector<std::pair<std::string, double>> profile;
  for (const kernels::Launch& launch : session.launches(exit)) {
    profile.emplace_back(launch.label, proto::median(times.launches_ms[profile.size()]));
  }
  const double median_ms = proto::median(times.frames_ms);
  const int macs = model.graph().macs_per_pixel(exit);
  const double gflop_per_s = 2e-6 * macs * options.width * options.height / median_ms;
  if (options.json) {
    nlohmann::ordered_json result{{"median_ms", median_ms},
                                  {"macs_per_pixel", macs},
                                  {"gflop_per_s", gflop_per_s},
                                  {"exit", exit},
                                  {"frames", times.frames_ms.size()},
                                  {"device", runtime.device().info().name},
                                  {"kernels", model.network.family().name()}};
    for (const auto& [label, ms] : profile) {
      result["profile"].push_back({{"kernel", label}, {"median_ms", ms}});
    }
    fmt::print("{}\n", result.dump());
    return;
  }
  for (const auto& [label, ms] : profile) {
    fmt::print("{:<24}{:9.2f} ms\n", label, ms);
  }
  fmt::print("{:<24}{:9.2f} ms: {:.1f} frames/s at {}x{}\n", fmt::format("frame, exit {}", exit),
             median_ms, 1000 / median_ms, options.width, options.height);
  fmt::print("{} MACs a pixel; {:.0f} GFLOP/s, counted as direct convolution\n", macs, gflop_per_s);
}

}  // namespace ebbscale::daemon
