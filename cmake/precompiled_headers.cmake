# ebbscale_precompile(TARGET HEADER...): parses these and the common standard headers once for the
# whole target. scripts/lint goes without, and so still finds a missing #include.
function(ebbscale_precompile target)
  # Only GCC is tested with it. By default, ccache stores nothing that is compiled this way.
  if(NOT TARGET ${target} OR NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU OR CMAKE_CXX_COMPILER_LAUNCHER)
    return()
  endif()
  foreach(header algorithm chrono cmath filesystem functional map memory mutex optional string thread
                 vector ${ARGN})
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()

  # The result is of no use to a file with options of its own, such as -O0.
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}")
    get_source_file_property(options "${source}" TARGET_DIRECTORY ${target} COMPILE_OPTIONS)
    if(options)
      set_source_files_properties("${source}" TARGET_DIRECTORY ${target}
                                  PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()
