#include "client/phone/own_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <system_error>

#include "client/phone/weights_files.h"
#include "client/system/files.h"
#include "client/system/installation.h"
#include "client/system/process.h"

namespace ebbscale::client {
namespace {

namespace fs = std::filesystem;
using Config = nlohmann::json;

// A config that names a file which cannot be read is wrong, and so is an option that does.
std::string read_own(const fs::path& file, const std::string& what) {
  try {
    return read_file(file, what);
  } catch (const std::system_error& error) {
    throw std::invalid_argument(error.what());
  }
}

// The daemon is the judge of its config, and its reader: the client has no TOML library.
Config checked_config(const fs::path& file) {
  require_daemon_program("read --config", "build both with scripts/build, or leave --config out");
  const Outcome check =
      run_program({.words = {daemon_program(), "config", "--config", fs::absolute(file)}});
  if (!check.ok()) throw std::invalid_argument(daemon_complaint(check.complaint));
  return Config::parse(fmt::format("{}", fmt::join(check.output, "")));
}

std::string quoted_name(const std::string& model) {
  try {
    return Config(model).dump();
  } catch (const Config::type_error&) {
    throw std::invalid_argument("a model's name is not UTF-8; give it another, as NAME=FILE");
  }
}

// A config is its version and tables of strings, numbers, booleans and lists, all of which TOML
// spells as JSON does.
std::string as_toml(const Config& config) {
  std::string text = "version = 1\n";
  for (const auto& [name, table] : config.items()) {
    if (!table.is_object()) continue;
    text += fmt::format("\n[{}]\n", name);
    for (const auto& [key, value] : table.items()) {
      text += fmt::format("{} = {}\n", name == "models" ? quoted_name(key) : key, value.dump());
    }
  }
  return text;
}

// Returns its path from the config. Each model has a folder, so that weights files cannot clash.
std::string add_model(Files& files, const fs::path& file, int number) {
  const fs::path folder = fmt::format("models/{}", number);
  std::string name = file.filename();
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < ' ' || c > '~'; }, '_');
  const std::string& model = files["etc" / folder / name] = read_own(file, "the model");
  const fs::path home = fs::canonical(fs::absolute(file).parent_path());
  for (const std::string& location : weights_files(model)) {
    std::error_code not_a_name;
    const fs::path inside = fs::path(location).lexically_normal();
    const fs::path weights = fs::canonical(home / inside, not_a_name);
    // As the daemon does, go no further than the model's folder.
    if (not_a_name || !fs::is_regular_file(weights) || inside.is_absolute() ||
        *inside.begin() == ".." || *weights.lexically_relative(home).begin() == ".." ||
        location.find('\n') != location.npos) {
      continue;
    }
    files["etc" / folder / inside] = read_own(weights, "the weights");
  }
  return folder / name;
}

}  // namespace

Files gather(const OwnFiles& own, bool may_set_clocks) {
  Config config = own.config.empty() ? Config::object() : checked_config(own.config);
  if (!may_set_clocks) config["clocks"]["control"] = false;

  Files files;
  const fs::path beside_config = fs::path(own.config).parent_path();
  if (config["thermal"].contains("profile")) {
    Config& profile = config["thermal"]["profile"];
    files["etc/profile.toml"] =
        read_own(beside_config / profile.get<std::string>(), "the device profile");
    profile = "profile.toml";
  }

  std::map<std::string, fs::path> models;
  for (const auto& [name, path] : config["models"].items()) {
    models[name] = beside_config / path.get<std::string>();
  }
  for (const std::string& text : own.models) {
    const auto split = text.find('=');
    if (split == 0 || split == text.npos || fs::exists(text)) {
      models[fs::path(text).stem()] = text;
    } else {
      models[text.substr(0, split)] = text.substr(split + 1);
    }
  }
  int number = 0;
  for (const auto& [name, file] : models) {
    config["models"][name] = add_model(files, file, ++number);
  }
  files["etc/ebbscaled.toml"] = as_toml(config);
  return files;
}

}  // namespace ebbscale::client
