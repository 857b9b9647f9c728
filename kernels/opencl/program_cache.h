// Builds each OpenCL program once, and keeps the binaries on disk for the next start.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <string>

#include "kernels/opencl/device.h"

namespace ebbscale::kernels {

class ProgramCache {
 public:
  // With an empty `folder`, nothing is kept on disk.
  ProgramCache(const Device& device, std::filesystem::path folder)
      : device_(device), folder_(std::move(folder)) {}

  const Device& device() const { return device_; }

  // A program holds one kernel, named `run`, since Adreno's compiler fails on large programs.
  KernelHandle make_kernel(const std::string& source, const std::string& options);

 private:
  ProgramHandle load_or_compile(const std::string& source, const std::string& options) const;

  const Device& device_;
  std::filesystem::path folder_;
  std::mutex mutex_;
  std::map<std::string, ProgramHandle> programs_;
};

}  // namespace ebbscale::kernels
