# The headers alone: opencl/library.cc opens the library.
find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
# vcpkg installs only the second, which adds to the first.
find_file(ONNX_PROTO NAMES onnx/onnx.proto onnx/onnx-ml.proto PATH_SUFFIXES include REQUIRED)
configure_file("${ONNX_PROTO}" onnx.proto COPYONLY)

file(GLOB opencl_files CONFIGURE_DEPENDS cl/*.cl)
set(embed "${PROJECT_SOURCE_DIR}/cmake/embed_sources.cmake")
add_custom_command(
  OUTPUT sources.cc
  COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/cl" -DOUTPUT=sources.cc -P
          "${embed}"
  DEPENDS ${opencl_files} "${embed}"
  VERBATIM)

add_library(
  ebbscale_kernels STATIC
  compression/compress.cc
  compression/dead_leaves.cc
  compression/pruner.cc
  families/cpu_family.cc
  families/family.cc
  families/gpu_family.cc
  families/plain_family.cc
  graph/fusion.cc
  graph/graph.cc
  graph/graph_builder.cc
  graph/onnx_constants.cc
  graph/onnx_loader.cc
  graph/onnx_operators.cc
  graph/onnx_tensor.cc
  graph/onnx_writer.cc
  opencl/device.cc
  opencl/error.cc
  opencl/library.cc
  opencl/program_cache.cc
  arena.cc
  chroma_filter.cc
  frame_pass.cc
  kernel.cc
  launch_probe.cc
  network.cc
  reference.cc
  runtime.cc
  self_check.cc
  sources.cc
  stamped_file.cc
  tuning.cc)
ebbscale_generate_proto(ebbscale_kernels "${CMAKE_CURRENT_BINARY_DIR}/onnx.proto" onnx)
target_compile_definitions(ebbscale_kernels PUBLIC CL_TARGET_OPENCL_VERSION=120)
target_include_directories(ebbscale_kernels SYSTEM PUBLIC "${OPENCL_INCLUDE_DIR}")
target_link_libraries(
  ebbscale_kernels
  PUBLIC ebbscale_options ${CMAKE_DL_LIBS}
  PRIVATE Eigen3::Eigen protobuf::libprotobuf spdlog::spdlog)
