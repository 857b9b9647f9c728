#include "kernels/runtime.h"

#include "kernels/network/tuning.h"
#include "kernels/reference/self_check.h"
#include "kernels/system/crash_note.h"
#include "kernels/system/stamped_file.h"

namespace ebbscale::kernels {

Runtime::Runtime(RuntimeSettings settings)
    : settings_(std::move(settings)),
      device_(choose_device(list_devices(), settings_.device)),
      programs_(device_, settings_.state_dir / "programs") {}

std::shared_ptr<const Family> Runtime::family() const {
  return make_family(settings_.family, device_.info());
}

PreparedNetwork Runtime::prepare(const Graph& graph) {
  const auto wanted = family();
  try {
    return {checked_network(wanted, graph)};
  } catch (const std::runtime_error& error) {
    if (wanted->name() == "plain") throw;
    return {checked_network(make_plain_family(), graph),
            "the " + wanted->name() + " kernels do not work here: " + error.what()};
  }
}

Network Runtime::checked_network(const std::shared_ptr<const Family>& family, const Graph& graph) {
  std::string attempt = EBBSCALE_VERSION + device_.info().stamp() + family->name();
  for (const Layer& layer : graph.layers) attempt += layer_options(graph, layer);
  const auto crashed = settings_.state_dir / "crashed" / digest(attempt);
  if (std::error_code unreadable; exists(crashed, unreadable)) {
    throw std::runtime_error("the driver crashed on the " + family->name() +
                             " kernels before; delete " + crashed.string() + " to try them again");
  }
  const CrashNote note(crashed);
  Lane lane = make_lane();
  Network network(programs_, family, graph,
                  tuned_variants(programs_, lane, family, graph, settings_.state_dir / "tuning"));
  for (const CheckResult& result : check_network(lane, network)) {
    if (result.passed()) continue;
    throw std::runtime_error("exit " + std::to_string(result.exit) + " is " +
                             std::to_string(result.difference) + " codes from the reference at " +
                             std::to_string(result.format.bit_depth) + " bits on " +
                             device_.info().name);
  }
  return network;
}

}  // namespace ebbscale::kernels
