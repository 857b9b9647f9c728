// Turns OpenCL's status codes into exceptions that name the call and the code.
#pragma once

#include <CL/cl.h>

#include <stdexcept>
#include <string_view>

namespace ebbscale::kernels {

class OpenClError : public std::runtime_error {
 public:
  OpenClError(std::string_view call, cl_int status, std::string_view detail = {});
};

inline void check(std::string_view call, cl_int status) {
  if (status != CL_SUCCESS) throw OpenClError(call, status);
}

// For the calls that return an object and put their status in a last argument.
template <typename Function, typename... Arguments>
auto create(std::string_view call, Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto object = function(arguments..., &status);
  check(call, status);
  return object;
}

}  // namespace ebbscale::kernels
