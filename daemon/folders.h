// Where the daemon's files are.
#pragma once

#include <filesystem>
#include <string>

namespace ebbscale::daemon {

// Holds models/ and configs/. It is found from the program's own place.
std::filesystem::path shipped_files();

std::filesystem::path default_state_dir();

// A simulated phone's file, from its path or from the name of a shipped one, such as "reference".
std::filesystem::path find_phone(const std::string& name_or_path);

}  // namespace ebbscale::daemon
