ebbscale_test(governor_test ebbscale_governor governor_test.cc limits_test.cc milestones_test.cc
              planner_test.cc planner_property_test.cc simulation_test.cc)
ebbscale_test(launch_test ebbscale_governor launch_test.cc)
