#include "kernels/opencl/program_cache.h"

#include <algorithm>

#include "kernels/opencl/error.h"
#include "kernels/system/stamped_file.h"

namespace ebbscale::kernels {
namespace {

// The start of the compiler's log, on one line.
std::string complaint(cl_program program, cl_device_id device) {
  std::size_t size = 0;
  opencl().clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  std::string log(size, ' ');
  opencl().clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  std::ranges::replace_if(
      log, [](unsigned char c) { return c < ' ' || c > '~'; }, ' ');
  return log.substr(0, 400);
}

ProgramHandle compile(const Device& device, const std::string& source, const std::string& options) {
  const char* text = source.c_str();
  ProgramHandle program(create("clCreateProgramWithSource", opencl().clCreateProgramWithSource,
                               device.context(), 1, &text, nullptr));
  const cl_int status = opencl().clBuildProgram(program.get(), 1, &device.info().id,
                                                options.c_str(), nullptr, nullptr);
  if (status != CL_SUCCESS) {
    throw OpenClError("clBuildProgram", status, complaint(program.get(), device.info().id));
  }
  return program;
}

// Null if the driver will not take the binary.
ProgramHandle load(const Device& device, const std::string& binary, const std::string& options) {
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const cl_device_id* id = &device.info().id;
  ProgramHandle program(
      opencl().clCreateProgramWithBinary(device.context(), 1, id, &size, &bytes, nullptr, nullptr));
  const bool built = program && opencl().clBuildProgram(program.get(), 1, id, options.c_str(),
                                                        nullptr, nullptr) == CL_SUCCESS;
  return built ? std::move(program) : nullptr;
}

// Empty if the driver has none to give.
std::string binary_of(cl_program program) {
  std::size_t size = 0;
  opencl().clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
  std::string binary(size, '\0');
  char* data = binary.data();
  const cl_int status =
      opencl().clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof data, &data, nullptr);
  return status == CL_SUCCESS ? binary : "";
}

}  // namespace

KernelHandle ProgramCache::make_kernel(const std::string& source, const std::string& options) {
  const std::scoped_lock lock(mutex_);
  ProgramHandle& program = programs_[options + '\n' + source];
  if (!program) program = load_or_compile(source, options);
  return KernelHandle(create("clCreateKernel", opencl().clCreateKernel, program.get(), "run"));
}

ProgramHandle ProgramCache::load_or_compile(const std::string& source,
                                            const std::string& options) const {
  if (folder_.empty()) return compile(device_, source, options);
  const std::string stamp = device_.info().stamp() + '\n' + options + '\n' + source;
  const auto file = folder_ / digest(device_.info().name + '\n' + options + '\n' + source);
  if (const auto binary = read_stamped(file, stamp)) {
    if (auto program = load(device_, *binary, options)) return program;
  }
  auto program = compile(device_, source, options);
  if (const auto binary = binary_of(program.get()); !binary.empty()) {
    write_stamped(file, stamp, binary);
  }
  return program;
}

}  // namespace ebbscale::kernels
