#include "daemon/rpc/access.h"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "kernels/system/platform.h"
#include "proto/apps.h"

namespace ebbscale::daemon {
namespace {

// The apps of the phone's first user. System packages have lower uids, which much else runs as.
// Another user's or a work profile's copy of an app has its uid plus a multiple of 100000.
constexpr uid_t first_app_uid = 10000;
constexpr uid_t last_app_uid = 19999;

// Each line begins "NAME UID ". Apps of one signer can share a uid, and are then one sandbox.
std::vector<std::string> packages_with(uid_t uid, std::istream& list) {
  const std::string field = fmt::format(" {} ", uid);
  std::vector<std::string> names;
  for (std::string line; std::getline(list, line);) {
    const std::string name = line.substr(0, line.find(' '));
    if (line.starts_with(name + field) && proto::is_package_name(name)) names.push_back(name);
  }
  return names;
}

}  // namespace

std::filesystem::path Access::system_package_list() {
  return kernels::on_android() ? "/data/system/packages.list" : "";
}

Access::Access(const std::vector<uid_t>& uids, const std::vector<std::string>& apps,
               std::filesystem::path package_list)
    : uids_(uids.begin(), uids.end()),
      apps_(apps.begin(), apps.end()),
      package_list_(std::move(package_list)) {
  uids_.insert({geteuid(), root_uid});
  if (kernels::on_android()) uids_.insert(android_shell_uid);
}

std::optional<std::string> Access::refusal(uid_t uid) const {
  if (uids_.contains(uid)) return std::nullopt;
  std::vector<std::string> names;
  if (!package_list_.empty() && uid >= first_app_uid && uid <= last_app_uid) {
    std::ifstream list(package_list_);
    if (!list) {
      return fmt::format("uid {}; cannot read {}, which says what app that is: {}", uid,
                         package_list_.string(), std::strerror(errno));
    }
    names = packages_with(uid, list);
  }
  if (names.empty()) return fmt::format("uid {}; server.allowed_uids lets users in", uid);
  if (std::ranges::any_of(names, [&](const auto& name) { return apps_.contains(name); })) {
    return std::nullopt;
  }
  return fmt::format("uid {} ({}); server.allowed_apps lets apps in", uid, fmt::join(names, ", "));
}

}  // namespace ebbscale::daemon
