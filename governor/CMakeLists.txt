add_library(
  ebbscale_governor STATIC
  critical_temperature.cc
  governor.cc
  launch/flush_plan.cc
  launch/launch_table.cc
  launch/pipeline.cc
  milestones.cc
  planner/clock_response.cc
  planner/frame_times.cc
  planner/gauge.cc
  planner/heat_budget.cc
  planner/limits.cc
  planner/other_apps.cc
  planner/planner.cc
  planner/stream_planner.cc
  policies/atm_policy.cc
  policies/by_name.cc
  reason.cc
  simulation/run.cc
  simulation/score.cc
  simulation/simulation.cc)
target_link_libraries(ebbscale_governor PUBLIC ebbscale_thermal PRIVATE spdlog::spdlog)
