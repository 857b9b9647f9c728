#include "kernels/network/tuning.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <sstream>

#include "kernels/network/timing.h"
#include "kernels/system/stamped_file.h"

namespace ebbscale::kernels {
namespace {

// The first layer of each shape.
std::map<std::string, int> shapes_of(const Graph& graph) {
  std::map<std::string, int> shapes;
  for (int index = 0; index < std::ssize(graph.layers); ++index) {
    shapes.emplace(layer_options(graph, graph.layers[index]), index);
  }
  return shapes;
}

// The least time that each layer took, in nanoseconds a pixel. Other work only ever adds to it.
std::map<int, double> time_layers(Lane& lane, const Network& network, const DeviceInfo& device) {
  // Enough to fill a GPU. Anything else runs these kernels too slowly for that.
  const FrameFormat format = device.gpu ? FrameFormat{640, 360} : FrameFormat{64, 32};
  Session session(lane, network, format);
  std::map<int, double> times;
  for (int exit = 1; exit <= network.graph().exit_count(); ++exit) {
    auto series = time_frames(session, exit, 2).launches_ms;
    for (std::size_t i = 0; i < series.size(); ++i) {
      const Launch& launch = session.launches(exit)[i];
      if (!launch.layer) continue;
      const double time = 1e6 * std::ranges::min(series[i]) / (format.width * launch.extent.rows);
      double& least = times.try_emplace(*launch.layer, time).first->second;
      least = std::min(least, time);
    }
  }
  return times;
}

}  // namespace

std::vector<VariantTime> time_variants(ProgramCache& programs, Lane& lane,
                                       const std::shared_ptr<const Family>& family,
                                       const Graph& graph) {
  const auto shapes = shapes_of(graph);
  std::vector<VariantTime> timed;
  const auto attempt = [&](Variants variants, int Variant::*field, int value) {
    for (const auto& [shape, layer] : shapes) variants[shape].*field = value;
    try {
      const Network network(programs, family, graph, variants);
      const auto times = time_layers(lane, network, programs.device().info());
      for (const auto& [shape, layer] : shapes) {
        const Kernel& kernel = network.kernels({}).layers[layer];
        timed.push_back(
            {layer, variants[shape], kernel.tile(), kernel.work_group(), times.at(layer)});
      }
    } catch (const OpenClError& error) {
      spdlog::debug("leaving out a variant of the {} kernels: {}", family->name(), error.what());
    }
  };
  for (int tile = 0; tile < family->tile_count(); ++tile) attempt({}, &Variant::tile, tile);
  const Variants best_tiles = fastest(graph, timed);
  for (int group = 1; group < std::ssize(family->work_groups()); ++group) {
    attempt(best_tiles, &Variant::work_group, group);
  }
  return timed;
}

Variants fastest(const Graph& graph, const std::vector<VariantTime>& timed) {
  auto ranked = timed;
  std::ranges::sort(ranked, {}, &VariantTime::nanoseconds_per_pixel);
  Variants variants;
  for (const VariantTime& each : ranked) {
    variants.emplace(layer_options(graph, graph.layers[each.layer]), each.variant);
  }
  return variants;
}

Variants tuned_variants(ProgramCache& programs, Lane& lane,
                        const std::shared_ptr<const Family>& family, const Graph& graph,
                        const std::filesystem::path& folder) {
  if (family->tile_count() == 1 && family->work_groups().size() == 1) return {};
  const DeviceInfo& device = programs.device().info();
  const auto shapes = shapes_of(graph);
  std::string subject = device.name + family->name();
  for (const auto& [shape, layer] : shapes) subject += shape;
  const auto file = folder / digest(subject);
  const auto stamp = fmt::format("variants 1 {} {} {} {} {}", EBBSCALE_VERSION, device.stamp(),
                                 family->tile_count(), family->work_groups().size(), subject);

  Variants variants;
  if (const auto saved = read_stamped(file, stamp)) {
    std::istringstream lines(*saved);
    for (const auto& [shape, layer] : shapes) {
      auto& [tile, work_group] = variants[shape];
      lines >> tile >> work_group;
      tile = std::clamp(tile, 0, family->tile_count() - 1);
      work_group = std::clamp(work_group, 0, static_cast<int>(family->work_groups().size()) - 1);
    }
    return variants;
  }
  spdlog::info("timing variants of the {} kernels; this happens once", family->name());
  variants = fastest(graph, time_variants(programs, lane, family, graph));
  std::string lines;
  for (const auto& [shape, variant] : variants) {
    lines += fmt::format("{} {}\n", variant.tile, variant.work_group);
  }
  if (!lines.empty()) write_stamped(file, stamp, lines);
  return variants;
}

}  // namespace ebbscale::kernels
