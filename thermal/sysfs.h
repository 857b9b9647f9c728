// Using sysfs, where any file may be absent, empty, or fail on read.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ebbscale::thermal {

// The first line; empty if the file cannot be read.
std::optional<std::string> read_line(const std::filesystem::path& file);
// The whole numbers on the first line; none if it holds anything else.
std::vector<double> read_numbers(const std::filesystem::path& file);
std::optional<double> read_number(const std::filesystem::path& file);

// Never creates the file. Throws std::system_error.
void write_number(const std::filesystem::path& file, std::int64_t number);

// The entries of a folder whose names fit a shell pattern, sorted.
std::vector<std::filesystem::path> entries_like(const std::filesystem::path& folder,
                                                const std::string& pattern);

}  // namespace ebbscale::thermal
