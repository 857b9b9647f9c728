find_package(fmt CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBAV REQUIRED IMPORTED_TARGET libavformat>=59.27 libavcodec libavfilter libavutil
                  libswscale)
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.71)

file(GLOB sources CONFIGURE_DEPENDS */*.cc */*/*.cc)
add_library(ebbscale_client STATIC ${sources})
target_link_libraries(ebbscale_client PUBLIC ebbscale_proto fmt::fmt
                      PRIVATE PkgConfig::LIBAV PkgConfig::MICROHTTPD nlohmann_json::nlohmann_json)

add_executable(ebbscale main.cc)
target_link_libraries(ebbscale PRIVATE ebbscale_client CLI11::CLI11)
install(TARGETS ebbscale)

# These run once, and their flag parser and JSON library are slow to optimise.
file(GLOB commands CONFIGURE_DEPENDS commands/*.cc)
set_source_files_properties(main.cc ${commands} phone/own_files.cc PROPERTIES COMPILE_OPTIONS -O0)
