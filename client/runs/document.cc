#include "client/runs/document.h"

#include <fstream>

#include "client/media/libav.h"

namespace ebbscale::client {

bool made_before(const std::string& path, std::string_view signature) {
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(path, unknown)) return false;
  std::string start(signature.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == signature || std::filesystem::is_empty(path, unknown);
}

void write_whole(OutputFile& file, std::string_view content) {
  const std::string failure = "cannot write " + file.name();
  AVIOContext* output = nullptr;
  check(avio_open(&output, file.create().c_str(), AVIO_FLAG_WRITE), failure);
  avio_write(output, reinterpret_cast<const unsigned char*>(content.data()),
             static_cast<int>(content.size()));
  check(avio_close(output), failure);
  file.publish();
}

}  // namespace ebbscale::client
