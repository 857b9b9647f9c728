// Finding the files that came with this program, and reading a small file whole.
#pragma once

#include <filesystem>
#include <string>

namespace ebbscale::client {

// The `ebbscaled` beside this program.
std::filesystem::path daemon_program();
// The models and configs.
std::filesystem::path shipped_files();

// Throws std::invalid_argument, calling the file `what`, if it cannot be read.
std::string read_file(const std::filesystem::path& file, const std::string& what);

}  // namespace ebbscale::client
