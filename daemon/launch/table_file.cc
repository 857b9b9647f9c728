#include "daemon/launch/table_file.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "kernels/system/stamped_file.h"

namespace ebbscale::governor {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Curve, offset_us, slope)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DriverCosts, latency_us, flush_us, submit_us, gap_us)

}  // namespace ebbscale::governor

namespace ebbscale::daemon {
namespace {

constexpr int format_version = 1;

governor::LaunchTable from_json(const nlohmann::json& object) {
  governor::LaunchTable table;
  table.grid.counts = static_cast<int>(object.at("issue_counts").size());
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

bool is_usable(const governor::LaunchTable& table) {
  const auto& [generation_us, execution_us, counts, kernels] = table.grid;
  const auto is_axis = [](auto& times) {
    return times.size() >= 2 && std::ranges::is_sorted(times);
  };
  const auto is_whole = [&](auto& row) { return row.size() == table.grid.execution_us.size(); };
  const auto is_grid = [&](auto& rows) {
    return rows.size() == table.grid.generation_us.size() && std::ranges::all_of(rows, is_whole);
  };
  return is_axis(generation_us) && is_axis(execution_us) && counts > 0 && kernels > 0 &&
         std::ssize(table.curves) == counts && std::ranges::all_of(table.curves, is_whole) &&
         std::ssize(table.overhead_us) == counts && std::ranges::all_of(table.overhead_us, is_grid);
}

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

std::optional<governor::LaunchTable> TableFile::load() const {
  const auto text = kernels::read_stamped(path_, stamp());
  if (!text) return std::nullopt;
  try {
    if (auto table = from_json(nlohmann::json::parse(*text)); is_usable(table)) return table;
  } catch (const nlohmann::json::exception& error) {
    spdlog::debug("{}", error.what());
  }
  spdlog::info("{} is not a launch table; making it again", path_.string());
  return std::nullopt;
}

}  // namespace ebbscale::daemon
