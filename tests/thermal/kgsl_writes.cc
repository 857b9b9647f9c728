// Linked into a test, or preloaded into the daemon, this makes a test's own kgsl-3d0 folder take
// writes as the driver does. Neither limit can pass the other, and a write that tries is cut in
// silence. gpuclk shows the fastest clock allowed, which is the one that OpenCL work gets.
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

namespace {

namespace fs = std::filesystem;

ssize_t real_write(int descriptor, const void* data, std::size_t size) {
  static const auto real = reinterpret_cast<decltype(&write)>(dlsym(RTLD_NEXT, "write"));
  return real(descriptor, data, size);
}

std::vector<long> numbers_in(const fs::path& file) {
  std::ifstream text(file);
  return {std::istream_iterator<long>(text), {}};
}

long level_in(const fs::path& file, long otherwise) {
  const auto numbers = numbers_in(file);
  return numbers.empty() ? otherwise : numbers.front();
}

void store_level(int descriptor, const fs::path& file, long level) {
  const fs::path folder = file.parent_path();
  const auto table = numbers_in(folder / "gpu_available_frequencies");
  const long slowest = std::ssize(table) - 1;
  if (file.filename() == "max_pwrlevel") {
    level = std::min(level, level_in(folder / "min_pwrlevel", slowest));
  } else if (file.filename() == "min_pwrlevel") {
    level = std::max(level, level_in(folder / "max_pwrlevel", 0));
  }
  const std::string line = std::to_string(std::min(level, slowest)) + '\n';
  real_write(descriptor, line.data(), line.size());

  const long in_force =
      std::max(level_in(folder / "max_pwrlevel", 0), level_in(folder / "thermal_pwrlevel", 0));
  std::ofstream(folder / "gpuclk.next") << table.at(in_force) << '\n';
  fs::rename(folder / "gpuclk.next", folder / "gpuclk");
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t write(int descriptor, const void* data, std::size_t size) {
  const auto* text = static_cast<const char*>(data);
  if (size >= 2 && size <= 3 && text[size - 1] == '\n' && std::isdigit(text[0]) != 0) {
    std::error_code closed;
    const fs::path file = fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor), closed);
    if (file.parent_path().filename() == "kgsl-3d0" && file.string().ends_with("_pwrlevel")) {
      store_level(descriptor, file, std::stol(std::string(text, size)));
      return static_cast<ssize_t>(size);
    }
  }
  return real_write(descriptor, data, size);
}
