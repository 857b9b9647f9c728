# Stops at once where the build could only fail later. docs/building.md has the same list.
if(NOT CMAKE_SYSTEM_NAME MATCHES "^(Linux|Android)$")
  message(FATAL_ERROR "ebbscale builds for Linux and Android only, not for ${CMAKE_SYSTEM_NAME}: "
                      "it needs Linux's sockets and /proc. Use a Linux virtual machine.")
endif()
if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR "ebbscale needs a 64-bit system, and this compiler builds 32-bit programs.")
endif()

set(oldest_GNU 12)
set(oldest_Clang 14)
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${oldest_${CMAKE_CXX_COMPILER_ID}}")
  message(FATAL_ERROR "ebbscale needs GCC ${oldest_GNU} or clang ${oldest_Clang}, or later, and "
                      "${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. Name another in CXX.")
endif()
