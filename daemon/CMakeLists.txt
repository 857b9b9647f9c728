add_library(
  ebbscale_daemon STATIC
  clocks/clock_control.cc
  clocks/clock_journal.cc
  commands/bench.cc
  commands/calibrate.cc
  commands/compress.cc
  commands/restore.cc
  commands/selftest.cc
  commands/serve.cc
  commands/simulate.cc
  commands/simulate_summary.cc
  engine/engine.cc
  engine/steered_frame.cc
  heat/device_heat.cc
  heat/heat.cc
  heat/history.cc
  heat/limits_file.cc
  heat/simulated_heat.cc
  heat/telemetry.cc
  heat/ticker.cc
  launch/calibration.cc
  launch/launcher.cc
  launch/table_file.cc
  launch/table_source.cc
  rpc/listener.cc
  rpc/server.cc
  rpc/status.cc
  rpc/stream_settings.cc
  rpc/upscale_call.cc
  config.cc
  folders.cc
  models.cc
  stop_signals.cc)
target_link_libraries(
  ebbscale_daemon PUBLIC ebbscale_proto ebbscale_kernels ebbscale_thermal ebbscale_governor
                         spdlog::spdlog nlohmann_json::nlohmann_json)
if(TARGET gRPC::grpc++_reflection)
  target_link_libraries(ebbscale_daemon PRIVATE gRPC::grpc++_reflection)
  set_source_files_properties(rpc/server.cc PROPERTIES COMPILE_DEFINITIONS EBBSCALE_REFLECTION)
endif()
# Each runs once, and the JSON library is slow to optimise.
set_source_files_properties(commands/simulate_summary.cc launch/table_file.cc
                            PROPERTIES COMPILE_OPTIONS -O0)

add_executable(ebbscaled main.cc)
target_link_libraries(ebbscaled PRIVATE ebbscale_daemon CLI11::CLI11)
# Parsing flags is not worth the optimiser's time.
target_compile_options(ebbscaled PRIVATE -O0)
install(TARGETS ebbscaled)
