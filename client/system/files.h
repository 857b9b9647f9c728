// Reading small files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace ebbscale::client {

// The file, or its first `most_bytes`. Throws std::system_error, calling the file `what`.
std::string read_file(const std::filesystem::path& file, const std::string& what,
                      std::size_t most_bytes = SIZE_MAX);

// Whether `file` begins with `signature`, or is empty. Such a file was made by the same command,
// and can be replaced without asking.
bool made_before(const std::filesystem::path& file, std::string_view signature);

}  // namespace ebbscale::client
