#include "thermal/toml_file.h"

#include <toml++/toml.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>

namespace ebbscale::thermal {
namespace {

constexpr std::int64_t format_version = 1;

// How a value of type T is taken from a node, and what a message calls it.
template <typename T>
struct Kind;

template <>
struct Kind<bool> {
  static std::string name() { return "true or false"; }
  static std::optional<bool> from(const toml::node& node) { return node.value_exact<bool>(); }
};

template <>
struct Kind<std::int64_t> {
  static std::string name() { return "a whole number"; }
  static std::optional<std::int64_t> from(const toml::node& node) {
    return node.is_number() ? node.value<std::int64_t>() : std::nullopt;
  }
};

template <>
struct Kind<double> {
  static std::string name() { return "a number"; }
  static std::optional<double> from(const toml::node& node) {
    const auto number = node.value<double>();
    return number && std::isfinite(*number) ? number : std::nullopt;
  }
};

template <>
struct Kind<std::string> {
  static std::string name() { return "text in quotes"; }
  static std::optional<std::string> from(const toml::node& node) {
    return node.value_exact<std::string>();
  }
};

template <typename T>
struct Kind<std::vector<T>> {
  static std::string name() { return "a list in [ ], each item " + Kind<T>::name(); }
  static std::optional<std::vector<T>> from(const toml::node& node) {
    if (!node.is_array()) return std::nullopt;
    std::vector<T> items;
    for (const toml::node& element : *node.as_array()) {
      auto item = Kind<T>::from(element);
      if (!item) return std::nullopt;
      items.push_back(*std::move(item));
    }
    return items;
  }
};

std::string place(const std::filesystem::path& path, const toml::source_region& source) {
  return path.string() + ":" + std::to_string(source.begin.line) + ": ";
}

// Not by a stream, since libc++'s takes a failed read for the end of the file.
std::string read_text(const std::filesystem::path& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "re"),
                                                             std::fclose);
  std::string text;
  for (int next = 0; file && (next = std::getc(file.get())) != EOF;)
    text += static_cast<char>(next);
  if (!file || std::ferror(file.get())) {
    throw ConfigError("cannot read " + path.string() + ": " + std::strerror(errno));
  }
  return text;
}

toml::table parse(const std::filesystem::path& path) {
  try {
    return toml::parse(read_text(path));
  } catch (const toml::parse_error& error) {
    throw ConfigError(place(path, error.source()) + std::string(error.description()));
  }
}

// The names that may follow `prefix`, which is empty or ends in a dot.
std::vector<std::string_view> names_after(const std::string& prefix,
                                          const std::vector<std::string_view>& keys) {
  std::vector<std::string_view> names;
  for (std::string_view key : keys) {
    if (!key.starts_with(prefix)) continue;
    key.remove_prefix(prefix.size());
    key = key.substr(0, key.find('.'));
    if (std::ranges::count(names, key) == 0) names.push_back(key);
  }
  return names;
}

void refuse_unknown_keys(const std::filesystem::path& path, const toml::table& table,
                         const std::string& prefix, const std::vector<std::string_view>& keys) {
  const auto allowed = names_after(prefix, keys);
  if (std::ranges::count(allowed, std::string_view("*")) > 0) return;
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    if (std::ranges::count(allowed, name.str()) == 0) {
      std::string message = place(path, name.source()) + "unknown key " + key + "; use one of:";
      for (const auto choice : allowed) message.append(" ").append(choice);
      throw ConfigError(message);
    }
    if (names_after(key + ".", keys).empty()) continue;
    if (!node.is_table()) {
      throw ConfigError(place(path, name.source()).append(key).append(" must be a [table]"));
    }
    refuse_unknown_keys(path, *node.as_table(), key + ".", keys);
  }
}

}  // namespace

struct TomlFile::Document {
  std::filesystem::path path;
  toml::table root;
};

TomlFile::TomlFile(std::filesystem::path path, const std::vector<std::string_view>& known_keys) {
  toml::table root = parse(path);
  document_ = std::make_unique<Document>(Document{std::move(path), std::move(root)});
  // The version comes first, since a newer file may well have keys that are unknown here.
  if (find<std::int64_t>("version").value_or(format_version) != format_version) {
    reject("version",
           "must be " + std::to_string(format_version) + "; a higher one needs a newer ebbscale");
  }
  auto keys = known_keys;
  keys.emplace_back("version");
  refuse_unknown_keys(document_->path, document_->root, "", keys);
}

TomlFile::~TomlFile() = default;

template <typename T>
std::optional<T> TomlFile::find(std::string_view key) const {
  const toml::node* node = document_->root.at_path(key).node();
  if (node == nullptr) return std::nullopt;
  auto value = Kind<T>::from(*node);
  if (!value) reject(key, "must be " + Kind<T>::name());
  return value;
}

template std::optional<bool> TomlFile::find(std::string_view) const;
template std::optional<std::int64_t> TomlFile::find(std::string_view) const;
template std::optional<double> TomlFile::find(std::string_view) const;
template std::optional<std::string> TomlFile::find(std::string_view) const;
template std::optional<std::vector<std::int64_t>> TomlFile::find(std::string_view) const;
template std::optional<std::vector<double>> TomlFile::find(std::string_view) const;
template std::optional<std::vector<std::string>> TomlFile::find(std::string_view) const;
template std::optional<std::vector<std::vector<double>>> TomlFile::find(std::string_view) const;

std::vector<std::string> TomlFile::names_in(std::string_view table) const {
  std::vector<std::pair<toml::source_position, std::string>> placed;
  if (const toml::table* found = document_->root.at_path(table).as_table()) {
    for (const auto& [name, node] : *found) placed.emplace_back(name.source().begin, name.str());
  }
  std::ranges::sort(placed, [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<std::string> names;
  names.reserve(placed.size());
  for (auto& [position, name] : placed) names.push_back(std::move(name));
  return names;
}

void TomlFile::reject(std::string_view key, std::string_view problem) const {
  const toml::node* node = document_->root.at_path(key).node();
  std::string message =
      node != nullptr ? place(document_->path, node->source()) : document_->path.string() + ": ";
  throw ConfigError(message.append(key).append(" ").append(problem));
}

}  // namespace ebbscale::thermal
