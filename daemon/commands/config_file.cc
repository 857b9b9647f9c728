// The commands that read and change a config for the client and the phone's scripts, which have no
// TOML library.
#include <sys/stat.h>
#include <toml++/toml.h>

#include <iostream>
#include <set>
#include <sstream>

#include "daemon/commands/commands.h"
#include "kernels/system/stamped_file.h"

namespace ebbscale::daemon {
namespace {

// toml++ 3.3 leaves the quotes off a key that has an apostrophe.
bool reads_as(const std::string& text, const toml::table& table) {
  try {
    return toml::parse(text) == table;
  } catch (const toml::parse_error&) {
    return false;
  }
}

}  // namespace

void print_config(const std::filesystem::path& file) {
  load_config(file);
  const toml::table table = toml::parse_file(file.string());
  std::cout << toml::json_formatter(table) << '\n';
}

void edit_apps(const std::filesystem::path& file, const proto::AppChanges& changes) {
  changes.check();
  const std::vector<std::string> listed = load_config(file).allowed_apps;
  const std::set<std::string> before(listed.begin(), listed.end());
  std::set<std::string> apps = before;
  apps.insert(changes.allow.begin(), changes.allow.end());
  for (const std::string& name : changes.deny) apps.erase(name);

  if (apps != before) {
    toml::table table = toml::parse_file(file.string());
    toml::array names;
    names.insert(names.cend(), apps.begin(), apps.end());
    table.insert("server", toml::table());
    table["server"].as_table()->insert_or_assign("allowed_apps", names);
    const std::string text = (std::ostringstream() << table << '\n').str();
    if (!reads_as(text, table)) {
      throw std::runtime_error("cannot rewrite " + file.string() +
                               " faithfully; edit server.allowed_apps in it yourself");
    }
    umask(~static_cast<mode_t>(std::filesystem::status(file).permissions()));
    kernels::replace_file(std::filesystem::canonical(file), text);
  }
  for (const std::string& name : apps) std::cout << name << '\n';
}

}  // namespace ebbscale::daemon
