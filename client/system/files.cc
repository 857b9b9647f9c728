#include "client/system/files.h"

#include <algorithm>
#include <fstream>
#include <system_error>

namespace ebbscale::client {

namespace fs = std::filesystem;

std::string read_file(const fs::path& file, const std::string& what, std::size_t most_bytes) {
  std::ifstream stream(file, std::ios::binary);
  std::string bytes;
  for (std::string piece(1 << 16, '\0'); stream && bytes.size() < most_bytes;) {
    stream.read(piece.data(), std::ssize(piece));
    bytes.append(piece, 0, std::min<std::size_t>(stream.gcount(), most_bytes - bytes.size()));
  }
  if (!stream && !stream.eof()) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot read " + what + " '" + file.string() + "'");
  }
  return bytes;
}

bool made_before(const fs::path& file, std::string_view signature) {
  if (std::error_code unknown; !fs::is_regular_file(file, unknown)) return false;
  const std::string start = read_file(file, "the older file", signature.size());
  return start.empty() || start == signature;
}

}  // namespace ebbscale::client
