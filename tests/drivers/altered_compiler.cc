// A driver whose compiler differs from the real one's. It puts the text of DRIVER_PRELUDE before
// every program, and reports DRIVER_EXTENSIONS and DRIVER_VERSION if they are set. It crashes on a
// program whose options contain DRIVER_CRASHES_ON.

#include <cstdlib>
#include <cstring>
#include <string>

#include "tests/drivers/real_call.h"

extern "C" cl_program clCreateProgramWithSource(cl_context context, cl_uint count,
                                                const char** strings, const size_t* lengths,
                                                cl_int* errcode_ret) {
  std::string source = std::string(std::getenv("DRIVER_PRELUDE")) + '\n';
  for (cl_uint i = 0; i < count; ++i) {
    source.append(strings[i], lengths && lengths[i] ? lengths[i] : std::strlen(strings[i]));
  }
  const char* text = source.c_str();
  return REAL(clCreateProgramWithSource)(context, 1, &text, nullptr, errcode_ret);
}

extern "C" cl_int clBuildProgram(cl_program program, cl_uint num_devices,
                                 const cl_device_id* device_list, const char* options,
                                 void (*pfn_notify)(cl_program, void*), void* user_data) {
  const char* fatal = std::getenv("DRIVER_CRASHES_ON");
  if (fatal != nullptr && std::strstr(options, fatal) != nullptr) std::abort();
  return REAL(clBuildProgram)(program, num_devices, device_list, options, pfn_notify, user_data);
}

extern "C" cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name,
                                  size_t param_value_size, void* param_value,
                                  size_t* param_value_size_ret) {
  const char* claim = nullptr;
  if (param_name == CL_DEVICE_EXTENSIONS) claim = std::getenv("DRIVER_EXTENSIONS");
  if (param_name == CL_DRIVER_VERSION) claim = std::getenv("DRIVER_VERSION");
  if (claim == nullptr) {
    return REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                 param_value_size_ret);
  }
  if (param_value) std::strncpy(static_cast<char*>(param_value), claim, param_value_size);
  if (param_value_size_ret) *param_value_size_ret = std::strlen(claim) + 1;
  return CL_SUCCESS;
}
