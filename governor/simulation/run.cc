#include "governor/simulation/run.h"

#include "governor/simulation/simulation.h"

namespace ebbscale::governor {

Run simulate(thermal::SimulatedPhone phone, Governor governor, const Job& job, Seconds duration) {
  Score score(job);
  Simulation simulation(std::move(phone), governor, [&](const auto& outcome, const auto& cost) {
    score.add(outcome.exit, outcome.late, cost);
  });
  simulation.set_job(job);

  Run run;
  for (std::chrono::seconds second{0}; second <= duration; ++second) {
    simulation.run_until(second);
    simulation.sample();
    run.trace.push_back(governor.take_record(job));
    drop_old_traces(run.trace);
  }
  simulation.run_until(duration);
  run.summary = score.summary(duration, simulation.phone().truth());
  return run;
}

}  // namespace ebbscale::governor
