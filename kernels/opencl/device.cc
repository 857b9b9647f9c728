#include "kernels/opencl/device.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>

#include "kernels/opencl/error.h"

namespace ebbscale::kernels {
namespace {

template <typename Value>
Value property(cl_device_id device, cl_device_info name) {
  Value value{};
  check("clGetDeviceInfo", opencl().clGetDeviceInfo(device, name, sizeof value, &value, nullptr));
  return value;
}

std::string text(auto query, auto object, cl_uint name) {
  std::size_t size = 0;
  check("reading a device's description", query(object, name, 0, nullptr, &size));
  std::vector<char> value(size + 1);
  check("reading a device's description", query(object, name, size, value.data(), nullptr));
  return value.data();
}

bool contains(const std::string& whole, const std::string& part) {
  return whole.find(part) != std::string::npos;
}

DeviceInfo describe(cl_platform_id platform, cl_device_id id) {
  DeviceInfo info{.id = id};
  info.name = text(opencl().clGetDeviceInfo, id, CL_DEVICE_NAME);
  info.platform = text(opencl().clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  info.driver = text(opencl().clGetPlatformInfo, platform, CL_PLATFORM_VERSION) + "; " +
                text(opencl().clGetDeviceInfo, id, CL_DEVICE_VERSION) + "; " +
                text(opencl().clGetDeviceInfo, id, CL_DRIVER_VERSION);
  // Both can claim to be a GPU, and both are far slower than a CPU driver.
  info.emulated = contains(info.name, "llvmpipe") || contains(info.name, "Oclgrind");
  info.gpu =
      (property<cl_device_type>(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0 && !info.emulated;
  info.images = property<cl_bool>(id, CL_DEVICE_IMAGE_SUPPORT) == CL_TRUE;
  const std::string extensions = text(opencl().clGetDeviceInfo, id, CL_DEVICE_EXTENSIONS);
  info.half_arithmetic = contains(extensions, "cl_khr_fp16");
  info.priority_hint = contains(extensions, "cl_qcom_priority_hint");
  info.vector_floats = static_cast<int>(property<cl_uint>(id, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT));
  info.compute_units = static_cast<int>(property<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS));
  info.max_image_height = property<std::size_t>(id, CL_DEVICE_IMAGE2D_MAX_HEIGHT);
  info.max_allocation_bytes = property<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  return info;
}

// A query that fails means that there are none: loaders and empty platforms both answer so.
template <typename Id>
std::vector<Id> list(auto query) {
  cl_uint count = 0;
  if (query(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<Id> ids(count);
  if (query(count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

// kgsl preempts only between priorities, so at the default an app's frame waits behind ours.
ContextHandle make_context(const DeviceInfo& device) {
  const auto with = [&](const cl_context_properties* properties) {
    return ContextHandle(create("clCreateContext", opencl().clCreateContext, properties, 1,
                                &device.id, nullptr, nullptr));
  };
  if (!device.priority_hint) return with(nullptr);
  // CL_CONTEXT_PRIORITY_HINT_QCOM and CL_PRIORITY_HINT_LOW_QCOM, which Khronos's headers lack.
  constexpr std::array<cl_context_properties, 3> low_priority{0x40C9, 0x40CC, 0};
  try {
    return with(low_priority.data());
  } catch (const OpenClError& error) {
    spdlog::warn("the driver refuses a low priority, so other apps may stutter: {}", error.what());
    return with(nullptr);
  }
}

cl_mem_flags with_content(cl_mem_flags flags, const void* content) {
  return content == nullptr ? flags : flags | CL_MEM_COPY_HOST_PTR;
}

std::chrono::nanoseconds time_of(const EventHandle& event, cl_profiling_info name) {
  cl_ulong value = 0;
  check("clGetEventProfilingInfo",
        opencl().clGetEventProfilingInfo(event.get(), name, sizeof value, &value, nullptr));
  return std::chrono::nanoseconds(value);
}

}  // namespace

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices;
  for (auto* platform : list<cl_platform_id>(opencl().clGetPlatformIDs)) {
    const auto query = [&](cl_uint count, cl_device_id* ids, cl_uint* found) {
      return opencl().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids, found);
    };
    for (auto* id : list<cl_device_id>(query)) {
      if (property<cl_bool>(id, CL_DEVICE_AVAILABLE) == CL_TRUE &&
          property<cl_bool>(id, CL_DEVICE_COMPILER_AVAILABLE) == CL_TRUE) {
        devices.push_back(describe(platform, id));
      }
    }
  }
  return devices;
}

DeviceInfo choose_device(const std::vector<DeviceInfo>& devices, const std::string& wanted) {
  if (devices.empty()) {
    throw std::runtime_error(
        "no OpenCL device found; install your GPU's OpenCL driver, or pocl-opencl-icd to use the "
        "CPU");
  }
  const auto matches = [&](const DeviceInfo& device) {
    return contains(device.name, wanted) || contains(device.platform, wanted);
  };
  const auto best = std::ranges::max_element(devices, {}, [&](const DeviceInfo& device) {
    return std::tuple(matches(device), device.gpu, !device.emulated, device.images);
  });
  if (matches(*best)) return *best;
  std::string names;
  for (const auto& device : devices) names += (names.empty() ? "" : ", ") + device.name;
  throw std::runtime_error("no OpenCL device matches '" + wanted + "'; there is " + names);
}

Device::Device(DeviceInfo info) : info_(std::move(info)), context_(make_context(info_)) {}

QueueHandle Device::make_queue() const {
  return QueueHandle(create("clCreateCommandQueue", opencl().clCreateCommandQueue, context(),
                            info_.id, CL_QUEUE_PROFILING_ENABLE));
}

MemoryHandle Device::make_buffer(cl_mem_flags flags, std::size_t bytes, const void* content) const {
  return MemoryHandle(create("clCreateBuffer", opencl().clCreateBuffer, context(),
                             with_content(flags, content), bytes, const_cast<void*>(content)));
}

MemoryHandle Device::wrap(cl_mem_flags flags, void* memory, std::size_t bytes) const {
  return MemoryHandle(create("clCreateBuffer", opencl().clCreateBuffer, context(),
                             flags | CL_MEM_USE_HOST_PTR, bytes, memory));
}

MemoryHandle Device::make_image(cl_mem_flags flags, cl_channel_type type, std::size_t width,
                                std::size_t height, const void* content) const {
  const cl_image_format format{CL_RGBA, type};
  const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, width, height};
  return MemoryHandle(create("clCreateImage", opencl().clCreateImage, context(),
                             with_content(flags, content), &format, &shape,
                             const_cast<void*>(content)));
}

Interval interval_of(const EventHandle& event) {
  return {time_of(event, CL_PROFILING_COMMAND_START), time_of(event, CL_PROFILING_COMMAND_END)};
}

std::chrono::nanoseconds queued_at(const EventHandle& event) {
  return time_of(event, CL_PROFILING_COMMAND_QUEUED);
}

}  // namespace ebbscale::kernels
