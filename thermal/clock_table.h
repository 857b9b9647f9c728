#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace ebbscale::thermal {

struct TableClock {
  std::int64_t level;  // its place in the file, which is what an Adreno's limits hold
  double frequency;    // in the driver's unit
};

// A driver's table of clocks, in the file's order. An entry of 0 is left out, but has its level.
std::vector<TableClock> read_clock_table(const std::filesystem::path& file);

}  // namespace ebbscale::thermal
