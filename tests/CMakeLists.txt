find_package(Catch2 CONFIG REQUIRED)

add_library(test_support STATIC support/scratch_folder.cc)
target_link_libraries(test_support PUBLIC ebbscale_options Catch2::Catch2WithMain)
target_compile_definitions(test_support PUBLIC EBBSCALE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Test bodies are slow to optimise and do little work themselves.
target_compile_options(test_support PUBLIC -O0)

# One test program a folder: ebbscale_test(NAME LIBRARY SOURCE...).
function(ebbscale_test name library)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${library} test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  add_test(NAME ${name} COMMAND ${name})
endfunction()

foreach(folder android_libraries drivers proto thermal kernels governor daemon client fuzz)
  add_subdirectory(${folder})
endforeach()
