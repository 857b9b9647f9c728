find_package(fmt CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBAV REQUIRED IMPORTED_TARGET libavformat>=59.27 libavcodec libavfilter libavutil
                  libswscale)
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.71)
pkg_check_modules(GSTREAMER IMPORTED_TARGET gstreamer-video-1.0>=1.20)

add_subdirectory(lib)
add_custom_target(libraries DEPENDS ebbscale_library)
if(GSTREAMER_FOUND)
  add_subdirectory(gstreamer)
  add_dependencies(libraries gstebbscale)
endif()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*.cc */*/*.cc)
list(FILTER sources EXCLUDE REGEX "^(lib|gstreamer)/")
add_library(ebbscale_client STATIC ${sources})
target_link_libraries(ebbscale_client PUBLIC ebbscale_streams fmt::fmt
                      PRIVATE PkgConfig::LIBAV PkgConfig::MICROHTTPD nlohmann_json::nlohmann_json)

add_executable(ebbscale main.cc)
target_link_libraries(ebbscale PRIVATE ebbscale_client CLI11::CLI11)
install(TARGETS ebbscale)

# These run once, and their flag parser and JSON library are slow to optimise.
file(GLOB commands CONFIGURE_DEPENDS commands/*.cc)
set_source_files_properties(main.cc ${commands} phone/own_files.cc PROPERTIES COMPILE_OPTIONS -O0)
