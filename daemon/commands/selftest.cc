#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <set>

#include "daemon/commands/commands.h"
#include "kernels/network/tuning.h"
#include "kernels/onnx/loader.h"
#include "kernels/reference/self_check.h"

namespace ebbscale::daemon {
namespace {

using kernels::VariantTime;

void print_device(const kernels::DeviceInfo& device) {
  const auto yes_no = [](bool yes) { return yes ? "yes" : "no"; };
  fmt::print("ebbscaled {}\ndevice    {} ({})\ndriver    {}\n", EBBSCALE_VERSION, device.name,
             device.platform, device.driver);
  fmt::print("has       GPU {}, images {}, half arithmetic {}, priority hint {}\n",
             yes_no(device.gpu), yes_no(device.images), yes_no(device.half_arithmetic),
             yes_no(device.priority_hint));
}

std::string tile_label(kernels::Tile tile) {
  if (tile.columns == kernels::Tile::all) return "band";
  return fmt::format("{}x{}x{}", tile.columns, tile.rows, tile.channels);
}

// What a chain reads and writes for each pixel, if every value crosses the bus once.
double bytes_per_pixel(const kernels::Family& family, const kernels::Graph& graph,
                       const kernels::Chain& chain) {
  constexpr int side = 4000;  // so that borders count for nothing
  const auto bytes = [&](int tensor) {
    if (tensor == kernels::luma_input) return 1.0;
    const auto storage = family.storage(graph, tensor, side, side, kernels::Precision::normal);
    return static_cast<double>(storage.bytes()) / side / side;
  };
  double total = graph.layers[chain.last()].is_exit ? 4 : bytes(chain.last());
  for (int i = 0; i < chain.source_count(); ++i) total += bytes(chain.tensors()[i].id);
  return total;
}

void print_times(const kernels::Family& family, const kernels::Graph& graph,
                 std::vector<VariantTime> timed) {
  std::ranges::sort(timed, {}, [](auto& t) { return std::pair(t.chain, t.nanoseconds_per_pixel); });
  constexpr std::string_view variant_columns = "{:<24}{:<9}{:<12}{:<7}";
  fmt::print("{}{:>6}{:>13}{:>7}{:>10}\n",
             fmt::format(variant_columns, "kernel", "tile", "work-group", "weights"), "MACs",
             "image reads", "bytes", "ns/pixel");
  // For a chain with few weights, two variants can come to the same kernel.
  std::set<std::pair<int, std::string>> shown;
  int previous = -1;
  const std::vector<kernels::Chain> chains = family.chains(graph);
  for (const VariantTime& each : timed) {
    const kernels::Chain& chain = chains[each.chain];
    int macs = 0;
    for (const int layer : chain.layers()) macs += graph.layers[layer].macs_per_pixel;
    const auto recipe = family.chain(graph, chain, kernels::Precision::normal, each.variant.tile);
    const std::string variant =
        fmt::format(variant_columns, chain_label(graph, chain), tile_label(each.tile),
                    fmt::format("{}x{}", each.work_group[0], each.work_group[1]),
                    recipe.weight_image_rows > 0 ? "image" : "buffer");
    if (!shown.emplace(each.chain, variant).second) continue;
    const bool best = !each.wrong && std::exchange(previous, each.chain) != each.chain;
    fmt::print("{}{:>6}{:>13.1f}{:>7.0f}{:>10.2f}{}\n", variant, macs, recipe.image_reads_per_pixel,
               bytes_per_pixel(family, graph, chain), each.nanoseconds_per_pixel,
               best         ? "  fastest"
               : each.wrong ? "  WRONG"
                            : "");
  }
}

void print_checks(const std::vector<kernels::CheckResult>& results) {
  constexpr std::string_view row = "{:<6}{:<6}{:<12}{:<9}{}\n";
  fmt::print(row, "exit", "bits", "codes off", "allowed", "against the reference");
  for (const auto& result : results) {
    fmt::print(row, result.exit, result.format.bit_depth, result.difference, result.tolerance,
               result.passed() ? "ok" : "WRONG");
  }
}

bool test_family(kernels::Tuner tuner, const kernels::Family& family, const kernels::Graph& graph) {
  fmt::print("\nThe {} kernels\n", family.label());
  const kernels::Choice choice = tuner.tune();
  if (!tuner.timed().empty()) print_times(family, graph, tuner.timed());
  if (!choice.checks.empty()) print_checks(choice.checks);
  if (!choice.network) fmt::print("FAILED: {}\n", choice.fault);
  return choice.network.has_value();
}

}  // namespace

void selftest(const Config& config) {
  kernels::Runtime runtime(config.kernels);
  const auto& path = config.models.front().path;
  const kernels::Graph graph = kernels::load_onnx(path);
  print_device(runtime.device().info());
  fmt::print("model     {}\n", path.filename().string());

  std::string failed;
  for (const auto& family : runtime.families(graph)) {
    const bool in_float = family->label() != family->name();
    if (in_float && failed.empty()) continue;  // the checks at 10 bits have run these kernels
    kernels::Lane lane = runtime.make_lane();
    const bool works = test_family(
        {runtime.programs(), lane, family, graph, config.kernels.state_dir}, *family, graph);
    if (!works && failed.empty()) failed = family->label();
  }
  std::fflush(stdout);
  if (failed.empty()) return;
  throw std::runtime_error(
      fmt::format("the {} kernels do not work here; please report this table", failed));
}

}  // namespace ebbscale::daemon
