add_library(ebbscale_streams STATIC channel.cc dial.cc frame_stream.cc handover.cc)
set_target_properties(ebbscale_streams PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(ebbscale_streams PUBLIC ebbscale_proto)

# libebbscale. In the build tree, its header and pkg-config file lie beside it.
add_library(ebbscale_library SHARED c_api.cc)
set_target_properties(
  ebbscale_library
  PROPERTIES OUTPUT_NAME ebbscale
             EXPORT_NAME ebbscale
             SOVERSION 1
             PUBLIC_HEADER ebbscale.h
             LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
             LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_libraries(ebbscale_library PRIVATE ebbscale_streams)
# It is never unloaded, since gRPC's threads and protobuf's tables go on pointing into it.
target_link_options(ebbscale_library PRIVATE LINKER:-z,nodelete
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
configure_file(ebbscale.h "${PROJECT_BINARY_DIR}/lib/ebbscale.h" COPYONLY)
function(write_pkg_config file library_folder header_folder)
  configure_file(ebbscale.pc.in "${file}" @ONLY)
endfunction()
write_pkg_config("${PROJECT_BINARY_DIR}/lib/ebbscale.pc" "" "")
write_pkg_config(installed.pc /.. /../../include)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(ebbscaleConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS ebbscale_library EXPORT ebbscale LIBRARY DESTINATION lib
        PUBLIC_HEADER DESTINATION include INCLUDES DESTINATION include)
install(EXPORT ebbscale NAMESPACE ebbscale:: FILE ebbscaleConfig.cmake DESTINATION lib/cmake/ebbscale)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/ebbscaleConfigVersion.cmake"
        DESTINATION lib/cmake/ebbscale)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/installed.pc" DESTINATION lib/pkgconfig RENAME ebbscale.pc)
