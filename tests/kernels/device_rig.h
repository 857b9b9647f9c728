#pragma once

#include <cstdlib>

#include "tests/kernels/samples.h"
#include "tests/support/catch.h"

namespace ebbscale::tests {

// The device that CMakeLists.txt names, or else the best.
struct DeviceRig {
  static kernels::DeviceInfo chosen_device() {
    const char* name = std::getenv("EBBSCALE_TEST_DEVICE");
    return kernels::choose_device(kernels::list_devices(), name ? name : "");
  }

  // The imitations run a thousand times slower.
  bool slow() const { return device.info().emulated; }

  kernels::Device device{chosen_device()};
  kernels::ProgramCache programs{device, ""};
  Random random{Catch::rngSeed()};
};

}  // namespace ebbscale::tests
