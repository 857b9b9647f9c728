ebbscale_test(daemon_test ebbscale_daemon journal_property_test.cc state_files_test.cc)

add_executable(run_reference ../kernels/run_reference.cc)
target_link_libraries(run_reference PRIVATE ebbscale_kernels)
set_target_properties(run_reference PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
add_subdirectory(../fuzz ../fuzz)
