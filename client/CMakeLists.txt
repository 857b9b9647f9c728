find_package(fmt CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBAV REQUIRED IMPORTED_TARGET libavformat>=59.27 libavcodec libavfilter libavutil
                  libswscale)

add_library(
  ebbscale_client STATIC
  commands/eval.cc
  commands/status.cc
  commands/upscale.cc
  commands/watch.cc
  media/filter.cc
  media/input/demuxer.cc
  media/input/orientation.cc
  media/input/source.cc
  media/input/stream_reader.cc
  media/input/video_decoder.cc
  media/libav.cc
  media/output/encoder_settings.cc
  media/output/muxer.cc
  media/output/output_file.cc
  media/output/side_tracks.cc
  media/output/sink.cc
  media/output/track_converter.cc
  media/output/video_encoder.cc
  media/pixel_format.cc
  pipeline/pipeline.cc
  pipeline/planes.cc
  quality/luma.cc
  quality/picture_set.cc
  rpc/connection.cc
  rpc/models.cc
  rpc/private_daemon.cc
  terminal/interrupt.cc
  terminal/messages.cc
  terminal/progress.cc)
target_link_libraries(ebbscale_client PUBLIC ebbscale_proto fmt::fmt
                      PRIVATE PkgConfig::LIBAV nlohmann_json::nlohmann_json)

add_executable(ebbscale main.cc)
target_link_libraries(ebbscale PRIVATE ebbscale_client CLI11::CLI11)
install(TARGETS ebbscale)

# These run once, and their flag parser and JSON writer are slow to optimise.
set_source_files_properties(main.cc commands/eval.cc commands/status.cc commands/upscale.cc
                            commands/watch.cc PROPERTIES COMPILE_OPTIONS -O0)
