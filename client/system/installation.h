// What is installed beside this program.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace ebbscale::client {

std::filesystem::path daemon_program();
// A client can be built alone. Then this throws that it cannot do the job, and what to do
// otherwise.
void require_daemon_program(std::string_view job, std::string_view otherwise);
// The models and configs.
std::filesystem::path shipped_files();

// `ebbscaled`'s last line on stderr, without its name.
std::string daemon_complaint(const std::string& line);

}  // namespace ebbscale::client
