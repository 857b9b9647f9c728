#include "thermal/clock_table.h"

#include "thermal/sysfs.h"

namespace ebbscale::thermal {

std::vector<TableClock> read_clock_table(const std::filesystem::path& file) {
  std::vector<TableClock> table;
  std::int64_t level = 0;
  for (const double frequency : read_numbers(file)) {
    if (frequency > 0) table.push_back({level, frequency});
    ++level;
  }
  return table;
}

}  // namespace ebbscale::thermal
