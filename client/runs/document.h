// Files that are made in memory and written whole.
#pragma once

#include <string>
#include <string_view>

#include "client/media/output/output_file.h"

namespace ebbscale::client {

// Whether `path` is a file that begins with `signature`, or is empty. Such a file was made by the
// same command, and can be replaced without asking.
bool made_before(const std::string& path, std::string_view signature);

void write_whole(OutputFile& file, std::string_view content);

}  // namespace ebbscale::client
