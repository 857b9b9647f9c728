// Where the daemon's files are.
#pragma once

#include <filesystem>

namespace ebbscale::daemon {

// Holds models/ and configs/. It is found from the program's own place.
std::filesystem::path shipped_files();

std::filesystem::path default_state_dir();

}  // namespace ebbscale::daemon
