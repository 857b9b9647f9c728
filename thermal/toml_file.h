// Strict reading of the TOML files that people edit: the config, device profiles and phones.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ebbscale::thermal {

// A mistake in a file or flag that the user wrote. The programs exit with status 2 for it.
class ConfigError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Keys are dotted paths, such as "governor.policy". Every failure is a ConfigError that names the
// file, the line and the key.
class TomlFile {
 public:
  // Refuses a key that is not among `known_keys`; "table.*" stands for any key in that table.
  // Every file may have a `version`, which is 1 when left out, and must be 1.
  TomlFile(std::filesystem::path path, const std::vector<std::string_view>& known_keys);
  TomlFile(const TomlFile&) = delete;
  TomlFile& operator=(const TomlFile&) = delete;
  ~TomlFile();

  // T is bool, std::int64_t, double (finite; 90 reads as 90.0), std::string, a vector of one of
  // the last three, or a vector of vectors of double.
  template <typename T>
  std::optional<T> find(std::string_view key) const;

  template <typename T>
  T get(std::string_view key) const {
    if (auto value = find<T>(key)) return *std::move(value);
    reject(key, "is missing");
  }

  // The names in a table, in the file's order; none if there is no such table.
  std::vector<std::string> names_in(std::string_view table) const;

  // Throws "FILE:LINE: KEY PROBLEM", for a problem such as "must be above 0".
  [[noreturn]] void reject(std::string_view key, std::string_view problem) const;

 private:
  struct Document;
  std::unique_ptr<const Document> document_;
};

}  // namespace ebbscale::thermal
