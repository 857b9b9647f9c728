// One run of an experiment: a policy that stands in for the daemon's own, from one sample to a
// later one. It is driven by the samples, so that it ends on time whatever its client does.
#pragma once

#include <atomic>
#include <optional>

#include "daemon/heat/heat.h"

namespace ebbscale::daemon {

class ExperimentRun final : public StandIn {
 public:
  ExperimentRun(Request request, thermal::Seconds duration)
      : StandIn(std::move(request)), duration_(duration) {}

  // Their times count from the first.
  const History& records() const { return records_; }
  // Set after the last record is added.
  const std::atomic<bool>& over() const { return over_; }

 private:
  bool take(governor::Record record) override {
    if (!start_) start_ = record.time;
    record.time -= *start_;
    record.frames.traces.clear();
    // Samples are only about a second apart.
    const bool last = record.time + thermal::Seconds(0.5) > duration_;
    records_.add(std::move(record));
    return !last;
  }

  void end() override { over_ = true; }

  thermal::Seconds duration_;
  std::optional<thermal::Seconds> start_;
  History records_;
  std::atomic<bool> over_ = false;
};

}  // namespace ebbscale::daemon
