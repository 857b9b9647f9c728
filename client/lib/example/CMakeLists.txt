# Builds the example against an installed ebbscale. It is no part of ebbscale's own build.
cmake_minimum_required(VERSION 3.16)
project(double C)
find_package(ebbscale 0.1 REQUIRED)
add_executable(double double.c)
target_link_libraries(double PRIVATE ebbscale::ebbscale)
