#include "kernels/system/stamped_file.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cstdint>
#include <fstream>
#include <sstream>

namespace ebbscale::kernels {
namespace {

std::string first_line(std::string_view stamp, std::string_view content) {
  return fmt::format("ebbscale 1 {} {}", digest(stamp), digest(content));
}

}  // namespace

// FNV-1a, because std::hash may change from one build to the next.
std::string digest(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

void replace_file(const std::filesystem::path& file, std::string_view content) {
  const std::string draft = fmt::format("{}.{}-{}", file.string(), getpid(), gettid());
  std::ofstream out(draft, std::ios::binary);
  out << content;
  out.close();
  if (out && std::rename(draft.c_str(), file.c_str()) == 0) return;
  const int cause = errno;
  unlink(draft.c_str());
  throw std::system_error(cause, std::generic_category(), "cannot write " + file.string());
}

std::string stamped(std::string_view stamp, std::string_view content) {
  return first_line(stamp, content) + '\n' + std::string(content);
}

bool write_stamped(const std::filesystem::path& file, std::string_view stamp,
                   std::string_view content) {
  try {
    std::filesystem::create_directories(file.parent_path());
    replace_file(file, stamped(stamp, content));
    return true;
  } catch (const std::system_error& error) {
    spdlog::warn("{}; so the next start will not have it", error.what());
    return false;
  }
}

std::optional<std::string> read_stamped(const std::filesystem::path& file, std::string_view stamp) {
  std::ifstream in(file, std::ios::binary);
  if (!in) return std::nullopt;
  std::string line;
  std::getline(in, line);
  std::ostringstream content;
  content << in.rdbuf();
  if (line == first_line(stamp, content.view())) return std::move(content).str();
  spdlog::info("{} is damaged, or for another device, driver or setting; making it again",
               file.string());
  return std::nullopt;
}

}  // namespace ebbscale::kernels
