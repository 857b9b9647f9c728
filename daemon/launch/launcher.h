// What all streams share of launch batching: its settings, the table, and the last frame's report.
#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "daemon/launch/table_source.h"
#include "governor/launch/flush_plan.h"

namespace ebbscale::daemon {

struct LaunchReport {
  governor::LaunchMode mode{};
  bool has_table = false;
  // Of the last frame.
  std::vector<int> issue_counts;
  std::optional<double> overhead_us;
};

// Any thread may call it.
class Launcher {
 public:
  Launcher(governor::LaunchSettings settings, kernels::ProgramCache& programs, TableFile file)
      : settings_(settings), tables_(programs, std::move(file)) {}

  const governor::LaunchSettings& settings() const { return settings_; }
  TableSource& tables() { return tables_; }

  void note_frame(std::vector<int> issue_counts, double overhead_us) {
    const std::scoped_lock lock(mutex_);
    last_issue_counts_ = std::move(issue_counts);
    last_overhead_us_ = overhead_us;
  }

  LaunchReport report() const {
    const std::scoped_lock lock(mutex_);
    return {settings_.mode, tables_.table() != nullptr, last_issue_counts_, last_overhead_us_};
  }

 private:
  governor::LaunchSettings settings_;
  TableSource tables_;
  mutable std::mutex mutex_;
  std::vector<int> last_issue_counts_;
  std::optional<double> last_overhead_us_;
};

}  // namespace ebbscale::daemon
