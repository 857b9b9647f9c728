ebbscale_test(daemon_test ebbscale_daemon clock_control_test.cc journal_property_test.cc
              scheduler_test.cc state_files_test.cc ../thermal/diverted_writes.cc)
target_sources(daemon_test PRIVATE access_test.cc adreno_control_test.cc ../thermal/kgsl_writes.cc)
