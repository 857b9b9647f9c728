// The launch table in the state folder. docs/launch-batching.md gives the format.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "governor/launch/launch_table.h"
#include "kernels/opencl/device.h"

namespace ebbscale::daemon {

class TableFile {
 public:
  TableFile(const std::filesystem::path& state_dir, kernels::DeviceInfo device)
      : path_(state_dir / "launch-table"), device_(std::move(device)) {}

  const std::filesystem::path& path() const { return path_; }
  std::string json_of(const governor::LaunchTable& table) const;

  // Whether it could be written; if not, the log says why.
  bool save(const governor::LaunchTable& table) const;
  // Nothing if it is missing, damaged, or from another device or driver.
  std::optional<governor::LaunchTable> load() const;

 private:
  std::string stamp() const;

  std::filesystem::path path_;
  kernels::DeviceInfo device_;
};

}  // namespace ebbscale::daemon
