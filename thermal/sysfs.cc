#include "thermal/sysfs.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <sstream>
#include <system_error>
#include <tuple>

namespace ebbscale::thermal {

std::optional<std::string> read_line(const std::filesystem::path& file) {
  // Without O_NONBLOCK, something that is not the plain attribute it should be could wait for ever.
  const int descriptor = open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return std::nullopt;
  std::array<char, 4096> page;
  const ssize_t size = read(descriptor, page.data(), page.size());
  close(descriptor);
  if (size < 0) return std::nullopt;
  return std::string(page.begin(), std::find(page.begin(), page.begin() + size, '\n'));
}

std::vector<double> read_numbers(const std::filesystem::path& file) {
  std::istringstream words(read_line(file).value_or(""));
  std::vector<double> numbers;
  for (std::int64_t number = 0; words >> number;) numbers.push_back(number);
  if (!words.eof()) return {};
  return numbers;
}

std::optional<double> read_number(const std::filesystem::path& file) {
  const auto numbers = read_numbers(file);
  if (numbers.size() != 1) return std::nullopt;
  return numbers.front();
}

void write_number(const std::filesystem::path& file, std::int64_t number) {
  const std::string line = std::to_string(number) + '\n';
  const int descriptor = open(file.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
  const bool written = descriptor >= 0 && write(descriptor, line.data(), line.size()) >= 0;
  const int cause = errno;
  // For a copy of a tree, in plain files. Cutting afterwards never leaves one empty.
  if (written) std::ignore = ftruncate(descriptor, std::ssize(line));
  if (descriptor >= 0) close(descriptor);
  if (!written) {
    throw std::system_error(cause, std::generic_category(), "cannot write " + file.string());
  }
}

std::vector<std::filesystem::path> entries_like(const std::filesystem::path& folder,
                                                const std::string& pattern) {
  std::vector<std::filesystem::path> found;
  std::error_code no_such_folder;
  for (const auto& entry : std::filesystem::directory_iterator(folder, no_such_folder)) {
    if (fnmatch(pattern.c_str(), entry.path().filename().c_str(), 0) == 0) {
      found.push_back(entry.path());
    }
  }
  std::sort(found.begin(), found.end());
  return found;
}

}  // namespace ebbscale::thermal
