// The disks that are written to while kernels are built. A compiler that cannot write fails in
// ways that look like a fault of the driver.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ebbscale::kernels {

class Disks {
 public:
  // Those of the state folder, of the driver's own cache and of temporary files.
  explicit Disks(const std::filesystem::path& state_dir);

  // "the disk that holds FOLDER is full; ...", or null if all have room. Safe in a signal handler.
  const std::string* complaint() const;
  // For a message: "A, B or C".
  std::string folders() const;

 private:
  struct Disk {
    std::string folder, complaint;
  };
  std::vector<Disk> disks_;
};

}  // namespace ebbscale::kernels
