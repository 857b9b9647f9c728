// Who may connect: users by uid, and Android's apps by package name.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace ebbscale::daemon {

inline constexpr uid_t root_uid = 0;
inline constexpr uid_t android_shell_uid = 2000;  // elsewhere it is somebody's ordinary account

class Access {
 public:
  // The daemon's own user, root and Android's shell are always let in. `package_list` is a file in
  // the format of Android's packages.list; without one, no uid is an app's.
  Access(const std::vector<uid_t>& uids, const std::vector<std::string>& apps,
         std::filesystem::path package_list = system_package_list());

  // Absent if the user is let in; else, for the log, who it is and what would let it in.
  // The list is read at each call, since Android gives a removed app's uid to another app.
  std::optional<std::string> refusal(uid_t uid) const;

 private:
  static std::filesystem::path system_package_list();

  std::set<uid_t> uids_;
  std::set<std::string> apps_;
  std::filesystem::path package_list_;
};

}  // namespace ebbscale::daemon
