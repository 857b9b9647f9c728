#include "daemon/launch/table_file.h"

#include <nlohmann/json.hpp>
#include <numeric>

#include "kernels/stamped_file.h"

namespace ebbscale::governor {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Curve, offset_us, slope)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DriverCosts, latency_us, flush_us, submit_us, gap_us)

}  // namespace ebbscale::governor

namespace ebbscale::daemon {
namespace {

constexpr int format_version = 1;

}  // namespace

std::string TableFile::stamp() const {
  return "launch table " + std::to_string(format_version) + '\n' + device_.stamp();
}

std::string TableFile::json_of(const governor::LaunchTable& table) const {
  std::vector<int> counts(table.grid.counts);
  std::iota(counts.begin(), counts.end(), 1);
  const nlohmann::json object{{"version", format_version},
                              {"device", device_.name},
                              {"driver", device_.driver},
                              {"kernels", table.grid.kernels},
                              {"generation_us", table.grid.generation_us},
                              {"execution_us", table.grid.execution_us},
                              {"issue_counts", counts},
                              {"overhead_us", table.overhead_us},
                              {"noise_us", table.noise_us},
                              {"best", table.best},
                              {"costs", table.costs},
                              {"curves", table.curves}};
  return object.dump() + '\n';
}

bool TableFile::save(const governor::LaunchTable& table) const {
  return kernels::write_stamped(path_, stamp(), json_of(table));
}

// The checksum and the stamp vouch that this is what json_of() wrote.
std::optional<governor::LaunchTable> TableFile::load() const {
  const auto text = kernels::read_stamped(path_, stamp());
  if (!text) return std::nullopt;
  const auto object = nlohmann::json::parse(*text);
  governor::LaunchTable table;
  object.at("issue_counts").back().get_to(table.grid.counts);
  object.at("kernels").get_to(table.grid.kernels);
  object.at("generation_us").get_to(table.grid.generation_us);
  object.at("execution_us").get_to(table.grid.execution_us);
  object.at("overhead_us").get_to(table.overhead_us);
  object.at("noise_us").get_to(table.noise_us);
  object.at("best").get_to(table.best);
  object.at("costs").get_to(table.costs);
  object.at("curves").get_to(table.curves);
  return table;
}

}  // namespace ebbscale::daemon
