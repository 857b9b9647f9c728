#include "kernels/tuning.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <sstream>

#include "kernels/self_check.h"
#include "kernels/stamped_file.h"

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
  const Pixels source = test_picture(format);
  Pixels picture(format.doubled().bytes());
  std::map<int, double> times;
  for (int round = 0; round < 3; ++round) {
    for (int exit = 1; exit <= network.graph().exit_count(); ++exit) {
      FramePass pass(lane, network, exit, format, source);
      pass.finish(picture);
      for (const auto& step : pass.steps()) {
        if (step.kind != FramePass::Step::layer) continue;
        const double time = static_cast<double>(interval_of(step.event).length().count()) /
                            (format.width * step.strip.rows);
        double& least = times.try_emplace(step.stop.layer, time).first->second;
        least = std::min(least, time);
      }
    }
  }
  return times;
}

}  // namespace

std::vector<Trial> time_variants(ProgramCache& programs, Lane& lane,
                                 const std::shared_ptr<const Family>& family, const Graph& graph) {
  const auto shapes = shapes_of(graph);
  std::vector<Trial> trials;
  const auto attempt = [&](Variants variants, int Variant::*field, int value) {
    for (const auto& [shape, layer] : shapes) variants[shape].*field = value;
    try {
      const Network network(programs, family, graph, variants);
      const auto times = time_layers(lane, network, programs.device().info());
      for (const auto& [shape, layer] : shapes) {
        const Kernel& kernel = network.kernels({}).layers[layer];
        trials.push_back(
            {layer, variants[shape], kernel.tile(), kernel.work_group(), times.at(layer)});
      }
    } catch (const OpenClError& error) {
      spdlog::debug("leaving out a variant of the {} kernels: {}", family->name(), error.what());
    }
  };
  for (int tile = 0; tile < family->tile_count(); ++tile) attempt({}, &Variant::tile, tile);
  const Variants best_tiles = fastest(graph, trials);
  for (int group = 1; group < std::ssize(family->work_groups()); ++group) {
    attempt(best_tiles, &Variant::work_group, group);
  }
  return trials;
}

Variants fastest(const Graph& graph, const std::vector<Trial>& trials) {
  auto ranked = trials;
  std::ranges::sort(ranked, {}, &Trial::nanoseconds_per_pixel);
  Variants variants;
  for (const Trial& trial : ranked) {
    variants.emplace(layer_options(graph, graph.layers[trial.layer]), trial.variant);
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
