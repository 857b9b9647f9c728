#include "client/system/files.h"

#include <algorithm>
#include <cstdio>
#include <memory>
#include <system_error>

namespace ebbscale::client {

namespace fs = std::filesystem;

std::string read_file(const fs::path& file, const std::string& what, std::size_t most_bytes) {
  // Not by a stream, since libc++'s takes a failed read for the end of the file.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> in(std::fopen(file.c_str(), "re"),
                                                           std::fclose);
  std::string bytes;
  for (std::string piece(1 << 16, '\0'); in && bytes.size() < most_bytes;) {
    const std::size_t count =
        std::fread(piece.data(), 1, std::min(piece.size(), most_bytes - bytes.size()), in.get());
    if (count == 0) break;
    bytes.append(piece, 0, count);
  }
  if (!in || std::ferror(in.get())) {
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
