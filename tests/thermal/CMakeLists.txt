ebbscale_test(thermal_test ebbscale_thermal android_thermal_test.cc clock_table_test.cc
              device_profile_test.cc diverted_writes.cc held_clock_test.cc sensors_test.cc
              simulated_phone_test.cc toml_file_test.cc)

# Beside the other libraries that tests preload into the daemon.
foreach(library diverted_writes kgsl_writes)
  add_library(${library} MODULE ${library}.cc)
  target_link_libraries(${library} PRIVATE ebbscale_options ${CMAKE_DL_LIBS})
  set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                              "${PROJECT_BINARY_DIR}/tests/drivers")
endforeach()

# A libandroid.so for each of three releases, in a folder of its own.
foreach(release 10 11 15)
  set(library stand_in_android_${release})
  add_library(${library} MODULE stand_in_android.cc)
  target_link_libraries(${library} PRIVATE ebbscale_options)
  target_compile_definitions(${library} PRIVATE ANDROID_${release})
  set_target_properties(
    ${library} PROPERTIES OUTPUT_NAME android
                          LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/android-${release}")
  add_dependencies(thermal_test ${library})
  target_compile_definitions(thermal_test
                             PRIVATE ANDROID_${release}_LIBRARY="$<TARGET_FILE:${library}>")
endforeach()
