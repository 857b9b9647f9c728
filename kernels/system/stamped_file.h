// Files in the state folder that hold results which can be worked out again.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace ebbscale::kernels {

// Sixteen hex digits that stand for `text`, for file names and checksums.
std::string digest(std::string_view text);

// Whole or not at all. Throws std::system_error.
void replace_file(const std::filesystem::path& file, std::string_view content);

// `stamp` is everything that the content depends on: its format version, the driver and so on.
// The file is one line, "ebbscale 1 <digest of stamp> <digest of content>", then the content.
std::string stamped(std::string_view stamp, std::string_view content);

// A failure is logged, and returns false.
bool write_stamped(const std::filesystem::path& file, std::string_view stamp,
                   std::string_view content);

// Nothing if the file is missing, or (with a log line) damaged or stamped otherwise.
std::optional<std::string> read_stamped(const std::filesystem::path& file, std::string_view stamp);

}  // namespace ebbscale::kernels
