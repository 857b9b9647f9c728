ebbscale_test(runtime_test ebbscale_kernels runtime_test.cc)
ebbscale_test(program_cache_test ebbscale_kernels program_cache_test.cc)
ebbscale_test(families_test ebbscale_kernels families_test.cc history_test.cc guard_bands.cc samples.cc)
# So that the look-up of OpenCL's functions finds those of guard_bands.cc first.
set_target_properties(families_test PROPERTIES ENABLE_EXPORTS ON)

# Oclgrind reports on stderr and goes on, so its reports are what fails this test.
add_test(NAME families_on_oclgrind COMMAND oclgrind --data-races --check-api
                                           $<TARGET_FILE:families_test> "[plain],[cpu],[gpu]")
set_tests_properties(
  families_on_oclgrind PROPERTIES ENVIRONMENT EBBSCALE_TEST_DEVICE=Oclgrind FAIL_REGULAR_EXPRESSION
                                  "Oclgrind|OCLGRIND|Kernel: +run")

add_test(NAME families_on_rusticl COMMAND families_test "[gpu]")
set_tests_properties(families_on_rusticl
                     PROPERTIES ENVIRONMENT "EBBSCALE_TEST_DEVICE=rusticl;RUSTICL_ENABLE=llvmpipe")

# scripts/check-arm64 leaves these out.
set_tests_properties(program_cache_test families_test families_on_oclgrind families_on_rusticl
                     PROPERTIES LABELS opencl)
# Under ASan, Mesa leaks from modules that it unloads, which no suppression can name. The end-to-end
# tests look for leaks, on PoCL alone.
set_property(TEST program_cache_test families_test families_on_rusticl APPEND
             PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
# Oclgrind loads itself before ASan, and deletes its own objects as another type.
set_property(
  TEST families_on_oclgrind APPEND
  PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0:new_delete_type_mismatch=0)

add_executable(run_reference run_reference.cc)
target_link_libraries(run_reference PRIVATE ebbscale_kernels)
set_target_properties(run_reference PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
