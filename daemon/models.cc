#include "daemon/models.h"

#include <spdlog/spdlog.h>

#include "kernels/onnx/loader.h"
#include "kernels/onnx/writer.h"
#include "kernels/system/stamped_file.h"

namespace ebbscale::daemon {
namespace {

// From the state folder if it was compressed before. A model that cannot meet the QoS is served as
// it is, since its cheaper exits are still of use.
kernels::Graph meeting_qos(kernels::Runtime& runtime, const Config& config, const std::string& name,
                           const kernels::Graph& original) {
  const kernels::Qos& qos = *config.qos;
  const auto& folder = config.kernels.state_dir;
  const auto file = folder / "compressed" / kernels::digest(name);
  // What was cut down to suit slower kernels is not kept once the fast ones work again.
  const std::string family = runtime.prepare(original).network.family().label();
  const auto stamp =
      fmt::format("compressed 1 {} {} {}x{} {} {} {} {}", runtime.device().info().stamp(), family,
                  qos.width, qos.height, qos.deadline_ms.value_or(0), qos.memory_mb.value_or(0),
                  qos.max_loss_db.value_or(0), kernels::digest(to_onnx(original)));
  // An empty record stands for the original.
  if (const auto saved = kernels::read_stamped(file, stamp)) {
    return saved->empty() ? original : kernels::from_onnx(*saved, folder);
  }
  std::string bytes;
  kernels::Graph graph = original;
  try {
    if (const kernels::Compressed result = compress(runtime, original, qos); result.changed) {
      std::string written = to_onnx(result.graph);
      graph = kernels::from_onnx(written, folder);
      bytes = std::move(written);  // only once it is known to load
      spdlog::info("model {}: compressed to {}, losing {:.2f} dB", name, shape_text(graph),
                   result.loss_db);
    }
  } catch (const std::runtime_error& error) {
    spdlog::warn("model {} is served uncompressed: {}", name, error.what());
    // Any other failure may pass, so the next start tries again.
    if (!dynamic_cast<const kernels::QosOutOfReach*>(&error)) return graph;
  }
  kernels::write_stamped(file, stamp, bytes);
  return graph;
}

// The policies cool the phone by going towards exit 1.
void require_cheapest_first(const std::filesystem::path& path, const kernels::Graph& graph) {
  const int first = graph.macs_per_pixel(1), last = graph.macs_per_pixel(graph.exit_count());
  if (first <= last) return;
  throw std::runtime_error(
      fmt::format("cannot load the model {}: its first output costs {} MACs a pixel and its last "
                  "{}; export them cheapest first",
                  path.string(), first, last));
}

}  // namespace

std::vector<Model> load_models(kernels::Runtime& runtime, const Config& config) {
  std::vector<Model> models;
  for (const auto& [name, path] : config.models) {
    kernels::Graph graph = kernels::load_onnx(path);
    require_cheapest_first(path, graph);
    if (config.qos) graph = meeting_qos(runtime, config, name, graph);
    auto [network, note] = runtime.prepare(graph);
    if (!note.empty()) {
      note = fmt::format("model {} {}", name, note);
      spdlog::warn("{}", note);
    }
    spdlog::info("model {}: {} exits, on the {} kernels, on {}", name, network.graph().exit_count(),
                 network.family().label(), runtime.device().info().name);
    models.push_back({name, std::move(network), std::move(note)});
  }
  return models;
}

}  // namespace ebbscale::daemon
