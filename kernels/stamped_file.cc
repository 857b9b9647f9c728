#include "kernels/stamped_file.h"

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

bool write_stamped(const std::filesystem::path& file, std::string_view stamp,
                   std::string_view content) {
  const std::string draft = fmt::format("{}.{}-{}", file.string(), getpid(), gettid());
  try {
    std::filesystem::create_directories(file.parent_path());
    std::ofstream out;
    out.exceptions(std::ios::failbit | std::ios::badbit);
    out.open(draft, std::ios::binary);
    out << first_line(stamp, content) << '\n' << content;
    out.close();
    std::filesystem::rename(draft, file);
    return true;
  } catch (const std::exception& error) {
    unlink(draft.c_str());
    spdlog::warn("cannot save {}, so the next start will be slow too: {}", file.string(),
                 error.what());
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
  spdlog::info("{} is damaged, or from another device or driver; making it again", file.string());
  return std::nullopt;
}

}  // namespace ebbscale::kernels
