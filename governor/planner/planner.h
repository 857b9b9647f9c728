// The default policy. One loop decides exit, clock and rate together, from one budget of heat that
// all streams share; docs/governor.md explains it.
#pragma once

#include <map>

#include "governor/planner/clock_response.h"
#include "governor/planner/heat_budget.h"
#include "governor/planner/stream_planner.h"
#include "governor/policies/policy.h"

namespace ebbscale::governor {

class Planner final : public Policy {
 public:
  explicit Planner(const PlannerSettings& settings);

  Plan plan(const Job& job, const Conditions& conditions) const override;
  void observe(Seconds now, const thermal::Reading& reading) override;
  Plan begin_frame(const Job& job, const Conditions& conditions, Seconds now,
                   Seconds waited) override;
  void end_frame(const Job& job, const FrameOutcome& outcome, Seconds now) override;
  void end_stream(std::uint64_t stream) override;
  std::optional<Outlook> outlook() const override { return heat_.outlook(); }

 private:
  bool blind(const thermal::Reading& reading) const;
  Clocks clocks_under(const thermal::Reading& reading) const;
  Budget share_for(const Job& job, const Budget& all) const;
  StreamPlanner::Means means_for(const Job& job, const thermal::Reading& reading) const;
  Plan explained(Plan plan, const thermal::Reading& reading) const;

  std::vector<double> clocks_mhz_;
  Seconds milestone_interval_;
  HeatBudget heat_;
  ClockResponse clock_response_;
  Clocks clocks_;  // of the latest frame
  std::map<std::uint64_t, StreamPlanner> streams_;
  std::optional<StreamPlanner> last_ended_;
  Seconds sampled_at_{};
  double load_seconds_ = 0;  // since then
};

}  // namespace ebbscale::governor
