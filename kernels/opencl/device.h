// The OpenCL device that the daemon owns: its context, its memory and its queue.
#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

#include "kernels/opencl/handle.h"

namespace ebbscale::kernels {

struct DeviceInfo {
  cl_device_id id = nullptr;
  std::string name;
  std::string platform;
  std::string driver;  // the platform's, the device's and the driver's version strings
  bool gpu = false;    // a GPU in silicon, not one that the CPU imitates
  bool emulated = false;
  bool images = false;
  bool half_arithmetic = false;
  bool priority_hint = false;  // cl_qcom_priority_hint
  int compute_units = 1;
  int vector_floats = 1;  // in one of the processor's registers
  std::size_t max_image_height = 0;
  std::size_t max_allocation_bytes = 0;

  // Changes whenever compiled programs or measurements could be out of date.
  std::string stamp() const { return name + '\n' + platform + '\n' + driver; }
};

// Every usable device of every platform.
std::vector<DeviceInfo> list_devices();

// Of the devices whose name or platform contains `wanted`: a GPU first, then a CPU, and an
// imitation of a GPU last. Throws if there is none.
DeviceInfo choose_device(const std::vector<DeviceInfo>& devices, const std::string& wanted = {});

class Device {
 public:
  // At low priority if the driver offers that, so that other apps' drawing goes first.
  explicit Device(DeviceInfo info);

  const DeviceInfo& info() const { return info_; }
  cl_context context() const { return context_.get(); }
  // In order, with profiling.
  QueueHandle make_queue() const;

  MemoryHandle make_buffer(cl_mem_flags flags, std::size_t bytes,
                           const void* content = nullptr) const;
  // A buffer whose content is that memory, which must outlive every command that uses it. A driver
  // either works on it in place, or keeps a copy that writes and reads bring up to date.
  MemoryHandle wrap(cl_mem_flags flags, void* memory, std::size_t bytes) const;
  // Four channels of CL_FLOAT or CL_HALF_FLOAT.
  MemoryHandle make_image(cl_mem_flags flags, cl_channel_type type, std::size_t width,
                          std::size_t height, const void* content = nullptr) const;

 private:
  DeviceInfo info_;
  ContextHandle context_;
};

// When a finished command ran, on the device's own clock.
struct Interval {
  std::chrono::nanoseconds start, end;
  std::chrono::nanoseconds length() const { return end - start; }
};
Interval interval_of(const EventHandle& event);
std::chrono::nanoseconds queued_at(const EventHandle& event);

}  // namespace ebbscale::kernels
