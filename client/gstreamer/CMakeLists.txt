add_library(gstebbscale MODULE caps.cc element.cc)
target_link_libraries(gstebbscale PRIVATE ebbscale_library ebbscale_options PkgConfig::GSTREAMER)
# Debian's GStreamer looks only under the architecture's folder.
cmake_path(SET folder NORMALIZE "lib/${CMAKE_LIBRARY_ARCHITECTURE}/gstreamer-1.0")
file(RELATIVE_PATH library_folder "/${folder}" /lib)
set_target_properties(
  gstebbscale
  PROPERTIES CXX_VISIBILITY_PRESET hidden
             LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/gstreamer-1.0"
             INSTALL_RPATH "$ORIGIN/${library_folder}")
install(TARGETS gstebbscale LIBRARY DESTINATION "${folder}")
