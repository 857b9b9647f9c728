// A driver that goes wrong on demand. The file DRIVER_FAULT says how, for as long as it exists.

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>

#include "tests/drivers/real_call.h"

namespace {

std::string fault() {
  std::string name;
  std::ifstream(std::getenv("DRIVER_FAULT")) >> name;
  return name;
}

}  // namespace

extern "C" {

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t* global_work_offset, const size_t* global_work_size,
                              const size_t* local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event* event_wait_list, cl_event* event) {
  if (fault() == "refuse") return CL_OUT_OF_RESOURCES;
  while (fault() == "hang") std::this_thread::sleep_for(std::chrono::milliseconds(20));
  return REAL(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset,
                                      global_work_size, local_work_size, num_events_in_wait_list,
                                      event_wait_list, event);
}

// A kernel that was accepted, and then failed on the device.
cl_int clGetEventInfo(cl_event event, cl_event_info param_name, size_t param_value_size,
                      void* param_value, size_t* param_value_size_ret) {
  if (param_name != CL_EVENT_COMMAND_EXECUTION_STATUS || fault() != "fail") {
    return REAL(clGetEventInfo)(event, param_name, param_value_size, param_value,
                                param_value_size_ret);
  }
  *static_cast<cl_int*>(param_value) = CL_OUT_OF_RESOURCES;
  return CL_SUCCESS;
}

// The compiler dies or never returns, but only on the cpu kernels.
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** strings,
                                     const size_t* lengths, cl_int* errcode_ret) {
  if (std::string_view(strings[0]).find("BAND") != std::string_view::npos) {
    if (fault() == "abort") std::abort();
    if (fault() == "exit") std::exit(1);
    if (fault() == "kill") std::raise(SIGKILL);
    while (fault() == "loop") std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return REAL(clCreateProgramWithSource)(context, count, strings, lengths, errcode_ret);
}
}
