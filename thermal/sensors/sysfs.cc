#include "thermal/sensors/sysfs.h"

#include <fnmatch.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <sstream>

namespace ebbscale::thermal {

std::optional<std::string> read_line(const std::filesystem::path& file) {
  std::ifstream stream(file);
  std::string line;
  std::getline(stream, line);
  if (!stream.is_open() || stream.bad()) return std::nullopt;
  return line;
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
