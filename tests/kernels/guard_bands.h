// Linking guard_bands.cc puts a band of NaNs before and after every OpenCL buffer, and fills new
// buffers and images with NaNs too. A stray read then spoils the result, and a stray write is seen.
#pragma once

namespace ebbscale::tests {

// How many buffers, since the program began, have had a band written to.
int damaged_guard_bands();
int guarded_buffers();

}  // namespace ebbscale::tests
