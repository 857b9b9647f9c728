// The adb program, and the devices that it sees.
#pragma once

#include <string>
#include <vector>

#include "client/system/process.h"

namespace ebbscale::client {

// Runs $ADB, or else the adb in PATH, with these words after its name. Throws if there is none.
Outcome run_adb(Invocation invocation);

struct Device {
  std::string serial;
  std::string state;  // as `adb devices` has it: "device" if it can be used

  bool ready() const { return state == "device"; }
};

std::vector<Device> list_devices();

// For a command that may not want a phone at all: the serials of the devices that are ready. It
// does not fail, and starts adb's server, which takes a second or two, only for a phone on USB.
std::vector<std::string> glance_at_devices();

// `serial`, or if that is empty the only device's. Throws what to do unless that device is ready.
std::string choose_device(const std::string& serial);

}  // namespace ebbscale::client
