#include "kernels/runtime.h"

#include "kernels/network/tuning.h"
#include "kernels/system/disks.h"

namespace ebbscale::kernels {

Runtime::Runtime(RuntimeSettings settings)
    : settings_(std::move(settings)),
      device_(choose_device(list_devices(), settings_.device)),
      programs_(device_, settings_.state_dir / "programs") {}

std::shared_ptr<const Family> Runtime::family() const {
  return make_family(settings_.family, device_.info());
}

std::vector<std::shared_ptr<const Family>> Runtime::families(const Graph& graph) const {
  const auto wanted = family();
  std::vector families{wanted};
  if (wanted->depends_on_precision(graph)) families.push_back(make_float_family(wanted));
  if (wanted->name() != "plain") families.push_back(make_plain_family());
  return families;
}

PreparedNetwork Runtime::prepare(const Graph& graph) {
  std::vector<std::string> faults;
  for (const auto& family : families(graph)) {
    Lane lane = make_lane();
    Choice choice = Tuner(programs_, lane, family, graph, settings_.state_dir).saved_or_tuned();
    if (choice.network) {
      if (faults.empty()) return {*std::move(choice.network)};
      return {*std::move(choice.network),
              "runs on the slower " + family->label() + " kernels, since " + faults.back()};
    }
    faults.push_back("the " + family->label() + " kernels do not work here: " + choice.fault);
    const Disks disks(settings_.state_dir);
    if (const std::string* full = disks.complaint()) faults.back() += "; " + *full;
  }
  throw std::runtime_error(faults.back());
}

}  // namespace ebbscale::kernels
