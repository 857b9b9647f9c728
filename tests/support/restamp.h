#pragma once

#include <fstream>

#include "kernels/system/stamped_file.h"

namespace ebbscale::tests {

// Changes what a state file holds, and its checksum to match, so that its parser is reached.
inline void restamp(const std::filesystem::path& file, std::string_view content) {
  std::string line;
  std::getline(std::ifstream(file), line);
  line.replace(line.rfind(' ') + 1, std::string::npos, kernels::digest(content));
  std::ofstream(file, std::ios::binary) << line << '\n' << content;
}

}  // namespace ebbscale::tests
