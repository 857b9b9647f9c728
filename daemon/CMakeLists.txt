file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cc)
list(REMOVE_ITEM sources main.cc)
add_library(ebbscale_daemon STATIC ${sources})
target_link_libraries(
  ebbscale_daemon
  PUBLIC ebbscale_proto ebbscale_kernels ebbscale_thermal ebbscale_governor
         spdlog::spdlog nlohmann_json::nlohmann_json
  PRIVATE tomlplusplus::tomlplusplus)
if(TARGET gRPC::grpc++_reflection)
  target_link_libraries(ebbscale_daemon PRIVATE gRPC::grpc++_reflection)
  set_source_files_properties(rpc/server.cc PROPERTIES COMPILE_DEFINITIONS EBBSCALE_REFLECTION)
endif()
# Each runs once, and the JSON and TOML libraries are slow to optimise.
set_source_files_properties(commands/config_file.cc commands/simulate_summary.cc launch/table_file.cc
                            PROPERTIES COMPILE_OPTIONS -O0)

add_executable(ebbscaled main.cc)
target_link_libraries(ebbscaled PRIVATE ebbscale_daemon CLI11::CLI11)
# Parsing flags is not worth the optimiser's time.
target_compile_options(ebbscaled PRIVATE -O0)
if(ANDROID)
  # gRPC and protobuf log through liblog. Some phones have 16 KiB pages. The NDK always compiles
  # with -g, and a crash report needs only the symbols. gRPC names libandroid.so and calls nothing
  # in it, and the daemon must start without it.
  target_link_libraries(ebbscaled PRIVATE log)
  target_link_options(ebbscaled PRIVATE LINKER:-z,max-page-size=16384 LINKER:--strip-debug
                      LINKER:--as-needed)
endif()
install(TARGETS ebbscaled)
