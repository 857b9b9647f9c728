cmake_minimum_required(VERSION 3.22)
project(ebbscale VERSION 0.1.0 LANGUAGES C CXX)

option(EBBSCALE_CLIENT "Build the command-line client, which needs libav" ON)
option(EBBSCALE_TESTS "Build the tests" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

find_package(Threads REQUIRED)
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(gRPC CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
include(cmake/generate_proto.cmake)

# What every target of ours is compiled with.
add_library(ebbscale_options INTERFACE)
target_include_directories(ebbscale_options INTERFACE "${PROJECT_SOURCE_DIR}")
target_include_directories(ebbscale_options SYSTEM INTERFACE "${PROJECT_BINARY_DIR}/generated")
target_compile_definitions(ebbscale_options INTERFACE EBBSCALE_VERSION="${PROJECT_VERSION}")
target_compile_options(ebbscale_options INTERFACE -Wall -Wextra -Wshadow
                                                  -Wno-missing-field-initializers)
target_link_libraries(ebbscale_options INTERFACE Threads::Threads)

# The programs look for ../share/ebbscale beside themselves, in the build tree as when installed.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/ebbscale")
foreach(folder models configs)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}"
       "${PROJECT_BINARY_DIR}/share/ebbscale/${folder}" SYMBOLIC)
  install(DIRECTORY ${folder} DESTINATION share/ebbscale)
endforeach()

add_subdirectory(proto)
add_subdirectory(thermal)
add_subdirectory(kernels)
add_subdirectory(governor)
add_subdirectory(daemon)
if(EBBSCALE_CLIENT)
  add_subdirectory(client)
endif()
if(EBBSCALE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
