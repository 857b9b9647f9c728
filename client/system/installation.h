// What is installed beside this program.
#pragma once

#include <filesystem>
#include <string>

namespace ebbscale::client {

std::filesystem::path daemon_program();
// The models and configs.
std::filesystem::path shipped_files();

// `ebbscaled`'s last line on stderr, without its name.
std::string daemon_complaint(const std::string& line);

}  // namespace ebbscale::client
