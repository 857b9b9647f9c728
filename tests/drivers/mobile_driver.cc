// Makes PoCL, which starts each command as it comes, behave like a phone's driver, which holds
// commands until a flush or a blocking call. The environment sets what it charges, in microseconds:
//
//   DRIVER_ENQUEUE_US  to the host, for each kernel
//   DRIVER_FLUSH_US    to the host, for each batch
//   DRIVER_SUBMIT_US   to the device, for each batch
//   DRIVER_SLOW_FILE   while this file exists, each kernel costs the host DRIVER_SLOW_US instead
//   DRIVER_LOG         gets a letter a call: k for a kernel, F for clFlush, and a new line for a
//   wait
//
// With DRIVER_PIN set, the host keeps to the first core and the device to the second, as if they
// were separate processors. Give PoCL one thread.
//
// A batch begins with a native kernel that waits for a user event and then spends the device's
// charge. The queue is in order, so all that follows waits too. A flush completes the event.

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "tests/drivers/real_call.h"

namespace {

const char* setting(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

void spend(const char* cost) {
  const std::chrono::microseconds time(std::atoi(setting(cost)));
  const auto end = std::chrono::steady_clock::now() + time;
  while (std::chrono::steady_clock::now() < end) continue;
}

void pin_once(int core) {
  thread_local bool pinned = false;
  if (std::exchange(pinned, true) || *setting("DRIVER_PIN") == '\0') return;
  cpu_set_t cores{};
  CPU_SET(core, &cores);
  sched_setaffinity(0, sizeof cores, &cores);
}

// Each queue is used by one thread at a time.
struct Queue {
  cl_event gate = nullptr;
  bool slow = false;
  std::string log;
};

Queue& state_of(cl_command_queue queue) {
  static std::mutex mutex;
  static std::map<cl_command_queue, Queue> queues;
  const std::scoped_lock lock(mutex);
  return queues[queue];
}

void hold(cl_command_queue queue) {
  cl_event& gate = state_of(queue).gate;
  if (gate != nullptr) return;
  pin_once(0);
  cl_context context = nullptr;
  REAL(clGetCommandQueueInfo)(queue, CL_QUEUE_CONTEXT, sizeof(void*), &context, nullptr);
  gate = REAL(clCreateUserEvent)(context, nullptr);
  const auto submit = [](void*) {
    pin_once(1);
    spend("DRIVER_SUBMIT_US");
  };
  char unused = 0;
  if (REAL(clEnqueueNativeKernel)(queue, submit, &unused, 1, 0, nullptr, nullptr, 1, &gate,
                                  nullptr) != CL_SUCCESS) {
    std::abort();
  }
}

void release(cl_command_queue queue) {
  cl_event& gate = state_of(queue).gate;
  if (gate == nullptr) return;
  spend("DRIVER_FLUSH_US");
  REAL(clSetUserEventStatus)(gate, CL_COMPLETE);
  REAL(clReleaseEvent)(gate);
  gate = nullptr;
}

void before_waiting(cl_command_queue queue) {
  release(queue);
  Queue& state = state_of(queue);
  state.slow = access(setting("DRIVER_SLOW_FILE"), F_OK) == 0;
  static const int log = open(setting("DRIVER_LOG"), O_WRONLY | O_APPEND | O_CREAT, 0600);
  if (log >= 0 && !state.log.empty()) {
    state.log += '\n';
    if (write(log, state.log.data(), state.log.size()) < 0) std::abort();
  }
  state.log.clear();
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint waits, const cl_event* wait_list, cl_event* event) {
  static const auto real = REAL(clEnqueueNDRangeKernel);
  hold(queue);
  const cl_int status =
      real(queue, kernel, dimensions, offset, global, local, waits, wait_list, event);
  Queue& state = state_of(queue);
  state.log += 'k';
  spend(state.slow ? "DRIVER_SLOW_US" : "DRIVER_ENQUEUE_US");
  return status;
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void* from, cl_uint waits, const cl_event* wait_list,
                            cl_event* event) {
  blocking ? before_waiting(queue) : hold(queue);
  return REAL(clEnqueueWriteBuffer)(queue, buffer, blocking, offset, size, from, waits, wait_list,
                                    event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void* to, cl_uint waits, const cl_event* wait_list,
                           cl_event* event) {
  blocking ? before_waiting(queue) : hold(queue);
  return REAL(clEnqueueReadBuffer)(queue, buffer, blocking, offset, size, to, waits, wait_list,
                                   event);
}

cl_int clFlush(cl_command_queue queue) {
  state_of(queue).log += 'F';
  release(queue);
  return REAL(clFlush)(queue);
}

cl_int clFinish(cl_command_queue queue) {
  before_waiting(queue);
  return REAL(clFinish)(queue);
}

cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
  cl_command_queue queue = nullptr;
  REAL(clGetEventInfo)(events[0], CL_EVENT_COMMAND_QUEUE, sizeof(void*), &queue, nullptr);
  release(queue);
  return REAL(clWaitForEvents)(count, events);
}

cl_int clReleaseCommandQueue(cl_command_queue queue) {
  release(queue);
  return REAL(clReleaseCommandQueue)(queue);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
