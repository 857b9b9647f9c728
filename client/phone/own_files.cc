#include "client/phone/own_files.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>
#include <system_error>

#include "client/phone/weights_files.h"
#include "client/system/files.h"
#include "client/system/installation.h"
#include "client/system/process.h"
#include "client/system/scratch.h"

namespace ebbscale::client {
namespace {

namespace fs = std::filesystem;

// A config that names a file which cannot be read is wrong, and so is an option that does.
std::string read_own(const fs::path& file, const std::string& what) {
  try {
    return read_file(file, what);
  } catch (const std::system_error& error) {
    throw std::invalid_argument(error.what());
  }
}

// The daemon is the judge of its config. With an empty state folder, `restore` does no more than
// read it.
toml::table checked_config(const fs::path& file) {
  const std::string text = read_own(file, "the config");
  const PrivateFolder nothing;
  const Outcome check =
      run_program({.words = {daemon_program(), "restore", "--config", fs::absolute(file),
                             "--state-dir", nothing.path(), "--sysfs-root", nothing.path()}});
  if (!check.ok()) throw std::invalid_argument(daemon_complaint(check.complaint));
  return toml::parse(text);
}

toml::table& section(toml::table& config, std::string_view name) {
  config.insert(name, toml::table());
  return *config[name].as_table();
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
  toml::table config = own.config.empty() ? toml::table() : checked_config(own.config);
  config.insert("version", 1);
  if (!may_set_clocks) section(config, "clocks").insert_or_assign("control", false);

  Files files;
  const fs::path beside_config = fs::path(own.config).parent_path();
  if (const auto profile = config["thermal"]["profile"].value<std::string>()) {
    files["etc/profile.toml"] = read_own(beside_config / *profile, "the device profile");
    section(config, "thermal").insert_or_assign("profile", "profile.toml");
  }

  std::map<std::string, fs::path> models;
  for (const auto& [name, path] : section(config, "models")) {
    models[std::string(name.str())] = beside_config / path.value_or(std::string());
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
    section(config, "models").insert_or_assign(name, add_model(files, file, ++number));
  }
  files["etc/ebbscaled.toml"] = (std::ostringstream() << config << '\n').str();
  return files;
}

}  // namespace ebbscale::client
