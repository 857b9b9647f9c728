// The limits that clocks had before the daemon set them, kept where they outlive a SIGKILL.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "proto/unix_socket.h"
#include "thermal/clocks/clock_device.h"

namespace ebbscale::daemon {

// The sole right to set a device's clock, until the descriptor closes or its process dies. It is a
// lock on the device's own folder, so it holds whatever the state folder. Empty if it is taken.
proto::Descriptor claim_clock(const thermal::ClockDevice& device);

class ClockJournal {
 public:
  using Originals = std::map<std::string, thermal::ClockDevice::Original>;  // by device

  ClockJournal(const std::filesystem::path& state_dir, std::filesystem::path sysfs_root);

  // With no originals, removes the file. False if it could not be written.
  bool write(const Originals& originals) const;
  // Puts back what a dead daemon left, and returns how many clocks that was. Does nothing, and is
  // empty, while a live daemon holds one of them. Throws std::system_error if a write fails.
  std::optional<int> recover() const;

 private:
  Originals read() const;

  std::filesystem::path sysfs_root_;
  std::filesystem::path file_;
};

}  // namespace ebbscale::daemon
