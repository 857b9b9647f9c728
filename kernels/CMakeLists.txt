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

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(ebbscale_kernels STATIC ${sources} sources.cc)
ebbscale_generate_proto(ebbscale_kernels "${CMAKE_CURRENT_BINARY_DIR}/onnx.proto" onnx)
target_compile_definitions(ebbscale_kernels PUBLIC CL_TARGET_OPENCL_VERSION=120)
target_include_directories(ebbscale_kernels SYSTEM PUBLIC "${OPENCL_INCLUDE_DIR}")
target_link_libraries(
  ebbscale_kernels
  PUBLIC ebbscale_pixels ${CMAKE_DL_LIBS}
  PRIVATE Eigen3::Eigen protobuf::libprotobuf spdlog::spdlog)
