// What a phone is, what root it offers, and what is installed on it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ebbscale::client {

// The user and control.sh call these routes, and the last one `trial`.
enum class InstallMethod { init, module, temporary };

std::string_view name_of(InstallMethod method);
std::optional<InstallMethod> method_named(std::string_view name);

struct Survey {
  // From the KEY=VALUE lines of control.sh.
  static Survey parse(const std::vector<std::string>& lines);

  // "Pixel 7, Android 14".
  std::string description() const;
  // "root by Magisk", "no root".
  std::string root_text() const;
  // The method that changes least and still controls clocks, or else the temporary one.
  InstallMethod best_method() const;
  // Why not, and what to do about it; empty if the method is open.
  std::string obstacle_to(InstallMethod method) const;
  // Whether init will run the daemon once it has read the method's .rc, which it does at boot.
  bool init_can_run(InstallMethod method) const;
  // A debug build's own su takes other arguments, so its failure is no refusal.
  bool su_refused() const { return has_su && !su_granted && !adb_is_root && !debug_build; }
  bool runs(const std::string& architecture) const;

  std::string model;
  std::string android_version;
  std::string architectures;  // with commas between
  bool debug_build = false;
  bool verity = false;
  bool adb_is_root = false;
  bool has_su = false;
  bool su_granted = false;  // asked only if adb is not root
  std::string manager;      // Magisk or KernelSU; only root sees it
  bool manager_has_initrc = false;
  bool has_root_state = false;
  std::vector<InstallMethod> installed;        // a temporary one comes last
  std::optional<InstallMethod> known_to_init;  // whose .rc init read at this boot
};

}  // namespace ebbscale::client
