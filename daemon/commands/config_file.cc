// The commands that read and change a config for the client and the phone's scripts, which have no
// TOML library.
#include <toml++/toml.h>

#include <iostream>
#include <set>
#include <sstream>

#include "daemon/commands/commands.h"
#include "kernels/system/stamped_file.h"

namespace ebbscale::daemon {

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
    kernels::replace_file(std::filesystem::canonical(file),
                          (std::ostringstream() << table << '\n').str());
  }
  for (const std::string& name : apps) std::cout << name << '\n';
}

}  // namespace ebbscale::daemon
